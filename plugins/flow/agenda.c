#include "agenda.h"

typedef struct ht_agenda_item {
    int64_t block, key;
} item;

bool ht_agenda_init(ht_agenda *agenda, ht_step *step, const ht_grid *grid)
{
    *agenda = (ht_agenda){step->keep(step, grid->blocks + 1, sizeof(item)),
                          step->keep(step, grid->blocks, sizeof(int64_t)), .count = 0};
    return agenda->heap && agenda->positions;
}

static void put(ht_agenda *agenda, int64_t at, item entry)
{
    agenda->heap[at] = entry;
    agenda->positions[entry.block] = at;
}

void ht_agenda_add(ht_agenda *agenda, int64_t block, int64_t key)
{
    int64_t at = agenda->positions[block];
    if (at && agenda->heap[at].key <= key)
        return;
    for (at = at ? at : ++agenda->count; at > 1 && agenda->heap[at / 2].key > key; at /= 2)
        put(agenda, at, agenda->heap[at / 2]);
    put(agenda, at, (item){block, key});
}

int64_t ht_agenda_take(ht_agenda *agenda)
{
    if (!agenda->count)
        return -1;
    const item *heap = agenda->heap, first = heap[1], last = heap[agenda->count--];
    int64_t at = 1;
    for (int64_t child; (child = 2 * at) <= agenda->count; at = child) {
        child += child < agenda->count && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= last.key)
            break;
        put(agenda, at, heap[child]);
    }
    put(agenda, at, last);
    agenda->positions[first.block] = 0;
    return first.block;
}
