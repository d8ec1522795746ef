/* Micro-Manager's stacks, for a file whose OME-XML was in another one that is lost. After the TIFF
 * header come the offset of an index of the planes, and a summary of the recording as JSON. */
#include <jansson.h>

#include "formats/tiff/series/microscopes.h"

enum { INDEX_MARK_AT = 8, INDEX_AT = 12, SUMMARY_LENGTH_AT = 36, SUMMARY_AT = 40 };
enum { INDEX_MARK = 54773648, INDEX_HEADER = 3453623, MOST_SUMMARY_BYTES = 1 << 24 };

/* The words of an entry of the index. */
enum { CHANNEL, SLICE, FRAME, POSITION, DIRECTORY, ENTRY_WORDS };

static void read_summary(const ht_tiff_file *file, ht_tiff_stack *stack)
{
    double length = ht_tiff_file_number(file, SUMMARY_LENGTH_AT, TIFF_LONG);
    g_autofree char *text =
        ht_tiff_file_text(file, SUMMARY_AT, (int64_t)MIN(length, MOST_SUMMARY_BYTES));
    json_auto_t *summary = json_loads(text, 0, NULL);
    static const char *const keys[] = {"PixelSize_um", "PixelSize_um", "z-step_um", "Interval_ms"};
    for (int axis = 0; axis < 4; axis++)
        ht_tiff_stack_step(stack, axis, json_number_value(json_object_get(summary, keys[axis])),
                           axis < 3 ? "µm" : "ms");
}

/* Returns the index's entries, or NULL unless it has one for each page. */
static uint64_t *load_index(const ht_tiff_file *file, int64_t pages)
{
    uint64_t start = (uint64_t)ht_tiff_file_number(file, INDEX_AT, TIFF_LONG);
    ht_tiff_entry words = {.type = TIFF_LONG, .count = pages * ENTRY_WORDS, .position = start + 8};
    g_autofree uint64_t *index = g_new(uint64_t, words.count);
    bool whole = ht_tiff_file_number(file, start, TIFF_LONG) == INDEX_HEADER &&
                 ht_tiff_file_number(file, start + 4, TIFF_LONG) >= (double)pages &&
                 ht_tiff_file_integers(file, &words, 0, words.count, index, NULL);
    return whole ? g_steal_pointer(&index) : NULL;
}

static int by_position(const void *a, const void *b, void *index)
{
    const uint64_t *entries = index;
    uint64_t first = entries[((const ht_tiff_plane *)a)->page * ENTRY_WORDS + POSITION];
    uint64_t second = entries[((const ht_tiff_plane *)b)->page * ENTRY_WORDS + POSITION];
    return (first > second) - (first < second);
}

/* Adds a stack for each position of the stage. */
static bool add_positions(ht_tiff_contents *contents, const GPtrArray *full, uint64_t *index)
{
    g_autoptr(GArray) planes = g_array_new(false, false, sizeof(ht_tiff_plane));
    for (int64_t i = 0; i < full->len; i++) {
        const uint64_t *entry = index + i * ENTRY_WORDS;
        ht_tiff_plane plane = {
            {(int64_t)entry[CHANNEL], (int64_t)entry[SLICE], (int64_t)entry[FRAME]}, i};
        if (entry[DIRECTORY] != ((const ht_tiff_page *)full->pdata[i])->directory)
            return false;
        g_array_append_val(planes, plane);
    }
    g_array_sort_with_data(planes, by_position, index);
    const ht_tiff_plane *all = (const ht_tiff_plane *)planes->data;
    ht_tiff_stack *model = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
    read_summary(&contents->file, model);
    for (int64_t first = 0, end = 0; first < planes->len; first = end) {
        while (end < planes->len && by_position(all + first, all + end, index) == 0)
            end++;
        ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
        for (int axis = 0; axis < 4; axis++)
            ht_tiff_stack_step(stack, axis, model->spacing[axis], model->units[axis]);
        if (!ht_tiff_stack_arrange(stack, all + first, end - first, "CZT") ||
            !ht_tiff_add_stack(contents, stack, (ht_tiff_page **)full->pdata, full->len))
            return false;
    }
    return true;
}

bool ht_tiff_is_micromanager(const ht_tiff_file *file)
{
    return !file->bigtiff && ht_tiff_file_number(file, INDEX_MARK_AT, TIFF_LONG) == INDEX_MARK;
}

bool ht_tiff_group_micromanager(ht_tiff_contents *contents, const GPtrArray *full)
{
    if (!ht_tiff_is_micromanager(&contents->file))
        return false;
    contents->maker = "micromanager";
    g_autofree uint64_t *index = load_index(&contents->file, full->len);
    if (!index || !add_positions(contents, full, index)) {
        g_array_set_size(contents->series, 0);
        contents->disputed = true;
    }
    return true;
}
