/* Checks the two tags against each other before it hands out any entry. */
#include "formats/tiff/meta/imagej_entries.h"

#include <string.h>

static uint32_t word_at(const ht_tiff_metadata *source, const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return source->big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

/* Returns the header and the entries, or NULL if the two tags disagree. */
static ht_bytes *split(const ht_tiff_tag *sizes, const ht_tiff_tag *data)
{
    g_autofree ht_bytes *parts = g_new0(ht_bytes, sizes->count);
    int64_t used = 0;
    for (int64_t i = 0; i < sizes->count; i++) {
        double bytes = ht_tiff_number(sizes, i, -1);
        if (!(bytes >= 0 && bytes <= (double)(data->count - used)))
            return NULL;
        parts[i] = (ht_bytes){(const uint8_t *)data->data + used, (int64_t)bytes};
        used += parts[i].count;
    }
    return g_steal_pointer(&parts);
}

void ht_tiff_imagej_visit(const ht_tiff_metadata *source, ht_tiff_imagej_visitor *visit, void *user)
{
    const ht_tiff_tag *sizes = ht_tiff_find(&source->tags, HT_TAG_IMAGEJ_COUNTS);
    const ht_tiff_tag *data = ht_tiff_find(&source->tags, HT_TAG_IMAGEJ_METADATA);
    g_autofree ht_bytes *parts = sizes && data ? split(sizes, data) : NULL;
    if (!parts || parts[0].count < 4 || word_at(source, parts[0].data) != HT_IMAGEJ_MAGIC)
        return;
    int64_t next = 1;
    bool had_labels = false, had_luts = false;
    for (int64_t at = 4; at + 8 <= parts[0].count; at += 8) {
        uint32_t kind = word_at(source, parts[0].data + at);
        int64_t count = word_at(source, parts[0].data + at + 4);
        if (count > sizes->count - next || (kind == HT_IMAGEJ_LABELS && had_labels) ||
            (kind == HT_IMAGEJ_LUTS && had_luts))
            return;
        had_labels |= kind == HT_IMAGEJ_LABELS;
        had_luts |= kind == HT_IMAGEJ_LUTS;
        if (count)
            visit(user, kind, parts + next, count);
        next += count;
    }
}

static void note_colours(void *user, uint32_t kind, const ht_bytes *entries, int64_t count)
{
    for (int64_t i = 0;
         kind == HT_IMAGEJ_LUTS && i < count && entries[i].count == HT_TIFF_LUT_VALUES; i++) {
        uint32_t colour = 0;
        for (int top = HT_TIFF_LUT_LEVELS - 1; top < HT_TIFF_LUT_VALUES; top += HT_TIFF_LUT_LEVELS)
            colour = colour << 8 | entries[i].data[top];
        g_array_append_val((GArray *)user, colour);
    }
}

GArray *ht_tiff_imagej_colours(const ht_tiff_metadata *source)
{
    GArray *colours = g_array_new(false, false, sizeof(uint32_t));
    ht_tiff_imagej_visit(source, note_colours, colours);
    return colours;
}
