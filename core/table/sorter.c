/* An external merge sort. Each time that the memory is full, its records are sorted and written out
 * as a run. At the end a heap merges all the runs at once, through a small buffer for each. */
#include "table/sorter.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"
#include "io/bytes.h"
#include "io/temp_file.h"

enum { WRITE_BYTES = 128 << 10, LEAST_READ_BYTES = 2 << 10, MOST_READ_BYTES = 128 << 10 };

typedef struct run {
    ht_record_head head; /* of the record at `used` */
    int64_t next, end;   /* the part of the file that has not been read */
    GByteArray *buffer;
    guint used;
} run;

struct ht_sorter {
    GMutex lock;
    int64_t memory;
    const char *tmp_dir;
    GByteArray *records;
    GArray *index; /* a head for each of `records`, with its offset in place of `bytes` */
    guint taken;   /* of `index`, if there are no runs */
    int fd;
    int64_t file_bytes;
    GArray *runs; /* once finished, a heap with the least record first */
};

static void clear_run(void *data)
{
    g_byte_array_unref(((run *)data)->buffer);
}

ht_sorter *ht_sorter_new(int64_t memory, const char *tmp_dir)
{
    ht_sorter *self = g_new(ht_sorter, 1);
    *self = (ht_sorter){.memory = memory,
                        .tmp_dir = tmp_dir,
                        .records = g_byte_array_new(),
                        .index = g_array_new(FALSE, FALSE, sizeof(ht_record_head)),
                        .fd = -1,
                        .runs = g_array_new(FALSE, FALSE, sizeof(run))};
    g_array_set_clear_func(self->runs, clear_run);
    g_mutex_init(&self->lock);
    return self;
}

void ht_sorter_free(ht_sorter *sorter)
{
    if (sorter->fd >= 0)
        close(sorter->fd);
    g_byte_array_unref(sorter->records);
    g_array_unref(sorter->index);
    g_array_unref(sorter->runs);
    g_mutex_clear(&sorter->lock);
    g_free(sorter);
}

/* ---- Making runs ---- */

static int compare(const void *a, const void *b)
{
    return ht_record_order(*(const ht_record_head *)a, *(const ht_record_head *)b);
}

static const uint8_t *held_record(const ht_sorter *self, guint position)
{
    return self->records->data + g_array_index(self->index, ht_record_head, position).bytes;
}

static bool fail_in_file(const ht_sorter *self, GError **error)
{
    return ht_fail_within(error,
                          "cannot keep the table's rows in a temporary file in %s, which the "
                          "`tmp_dir` option can change",
                          self->tmp_dir);
}

static bool write_run(ht_sorter *self, GError **error)
{
    if (self->fd < 0 && (self->fd = ht_temp_file_open(self->tmp_dir, error)) < 0)
        return false;
    g_array_sort(self->index, compare);
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    const int64_t start = self->file_bytes;
    for (guint i = 0; i < self->index->len; i++) {
        const uint8_t *record = held_record(self, i);
        g_byte_array_append(buffer, record, ht_record_head_at(record).bytes);
        if (buffer->len < WRITE_BYTES && i + 1 < self->index->len)
            continue;
        if (!ht_write_at(self->fd, buffer->data, buffer->len, self->file_bytes, error))
            return fail_in_file(self, error);
        self->file_bytes += buffer->len;
        g_byte_array_set_size(buffer, 0);
    }
    const run made = {.next = start, .end = self->file_bytes, .buffer = g_byte_array_new()};
    g_array_append_val(self->runs, made);
    g_byte_array_set_size(self->records, 0);
    g_array_set_size(self->index, 0);
    return true;
}

bool ht_sorter_add(ht_sorter *sorter, const uint8_t *records, int64_t bytes, GError **error)
{
    HT_HOLD(&sorter->lock);
    /* Sorting takes a second copy of the index. */
    int64_t held = sorter->records->len + 2 * (int64_t)sizeof(ht_record_head) * sorter->index->len;
    if (held && held + bytes > sorter->memory && !write_run(sorter, error))
        return false;
    for (int64_t at = 0; at < bytes; at += ht_record_head_at(records + at).bytes) {
        ht_record_head entry = ht_record_head_at(records + at);
        entry.bytes = (uint32_t)(sorter->records->len + at);
        g_array_append_val(sorter->index, entry);
    }
    g_byte_array_append(sorter->records, records, (guint)bytes);
    return true;
}

/* ---- Merging them ---- */

/* Has at least `bytes` of the run lie in its buffer, after `used`. */
static bool read_ahead(const ht_sorter *self, run *one, int64_t bytes, GError **error)
{
    const guint have = one->buffer->len - one->used;
    if (have >= bytes)
        return true;
    int64_t usual = CLAMP(self->memory / 2 / self->runs->len, LEAST_READ_BYTES, MOST_READ_BYTES);
    int64_t more = MIN(MAX(bytes, usual) - have, one->end - one->next);
    if (one->used)
        g_byte_array_remove_range(one->buffer, 0, one->used);
    g_byte_array_set_size(one->buffer, (guint)(have + more));
    one->used = 0;
    one->next += more;
    return ht_read_at(self->fd, one->buffer->data + have, more, one->next - more, error) ||
           fail_in_file(self, error);
}

static bool load_record(const ht_sorter *self, run *one, GError **error)
{
    if (!read_ahead(self, one, sizeof one->head, error))
        return false;
    one->head = ht_record_head_at(one->buffer->data + one->used);
    return read_ahead(self, one, one->head.bytes, error);
}

static void sift_down(GArray *runs)
{
    run *heap = &g_array_index(runs, run, 0);
    for (guint at = 0, child; (child = 2 * at + 1) < runs->len; at = child) {
        child += child + 1 < runs->len && compare(&heap[child + 1], &heap[child]) < 0;
        if (compare(&heap[at], &heap[child]) <= 0)
            return;
        const run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

bool ht_sorter_finish(ht_sorter *sorter, GError **error)
{
    if (!sorter->runs->len) {
        g_array_sort(sorter->index, compare);
        return true;
    }
    if (sorter->index->len && !write_run(sorter, error))
        return false;
    g_byte_array_unref(sorter->records);
    sorter->records = g_byte_array_new();
    for (guint i = 0; i < sorter->runs->len; i++)
        if (!load_record(sorter, &g_array_index(sorter->runs, run, i), error))
            return false;
    g_array_sort(sorter->runs, compare); /* a sorted array is a heap */
    return true;
}

/* The least record that has not been taken, or NULL. */
static const uint8_t *peek(const ht_sorter *self)
{
    if (!self->runs->len)
        return self->taken < self->index->len ? held_record(self, self->taken) : NULL;
    const run *least = &g_array_index(self->runs, run, 0);
    return least->buffer->data + least->used;
}

static bool advance(ht_sorter *self, GError **error)
{
    if (!self->runs->len) {
        self->taken++;
        return true;
    }
    run *least = &g_array_index(self->runs, run, 0);
    least->used += least->head.bytes;
    if (least->used == least->buffer->len && least->next == least->end)
        g_array_remove_index_fast(self->runs, 0);
    else if (!load_record(self, least, error))
        return false;
    sift_down(self->runs);
    return true;
}

bool ht_sorter_take(ht_sorter *sorter, GByteArray *records, int64_t bytes, GError **error)
{
    g_byte_array_set_size(records, 0);
    ht_record_head last = {0};
    for (const uint8_t *record; (record = peek(sorter));) {
        const ht_record_head head = ht_record_head_at(record);
        if (records->len >= bytes && ht_record_order(head, last))
            break;
        g_byte_array_append(records, record, head.bytes);
        last = head;
        if (!advance(sorter, error))
            return false;
    }
    return true;
}
