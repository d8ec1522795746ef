/* Entries are kept sorted, with their values in memory. In the file, the table of entries comes
 * first, and is followed by the values that do not fit in it and by the child directories. */
#include "formats/tiff/container/ifd.h"

#include <math.h>
#include <string.h>

#include "base/region.h"

typedef struct entry {
    int tag, type;
    int64_t count;
    void *values;
    GPtrArray *children; /* if not NULL, the values are the offsets of these */
} entry;

struct ht_tiff_ifd {
    GArray *entries; /* in rising order of tag */
};

static void clear_entry(void *data)
{
    entry *old = data;
    g_free(old->values);
    if (old->children)
        g_ptr_array_unref(old->children);
}

ht_tiff_ifd *ht_tiff_ifd_new(void)
{
    ht_tiff_ifd *directory = g_new(ht_tiff_ifd, 1);
    directory->entries = g_array_sized_new(false, false, sizeof(entry), 24);
    g_array_set_clear_func(directory->entries, clear_entry);
    return directory;
}

void ht_tiff_ifd_free(ht_tiff_ifd *directory)
{
    if (!directory)
        return;
    g_array_unref(directory->entries);
    g_free(directory);
}

static entry *entry_at(const ht_tiff_ifd *directory, guint index)
{
    return &g_array_index(directory->entries, entry, index);
}

/* Sets *index to where the tag is, or would go. */
static bool find_entry(const ht_tiff_ifd *directory, int tag, guint *index)
{
    *index = directory->entries->len;
    while (*index > 0 && entry_at(directory, *index - 1)->tag >= tag)
        --*index;
    return *index < directory->entries->len && entry_at(directory, *index)->tag == tag;
}

void ht_tiff_ifd_remove(ht_tiff_ifd *directory, int tag)
{
    guint index;
    if (find_entry(directory, tag, &index))
        g_array_remove_index(directory->entries, index);
}

void *ht_tiff_ifd_reserve(ht_tiff_ifd *directory, int tag, int type, int64_t count)
{
    guint index;
    if (find_entry(directory, tag, &index))
        g_array_remove_index(directory->entries, index);
    entry added = {tag, type, count, g_malloc0_n(MAX(count, 1), ht_tiff_type_bytes(type)), NULL};
    g_array_insert_val(directory->entries, index, added);
    return added.values;
}

void ht_tiff_ifd_set(ht_tiff_ifd *directory, int tag, int type, int64_t count, const void *values)
{
    memcpy(ht_tiff_ifd_reserve(directory, tag, type, count), values,
           count * ht_tiff_type_bytes(type));
}

void ht_tiff_ifd_set_shorts(ht_tiff_ifd *directory, int tag, int count, int value)
{
    uint16_t *values = ht_tiff_ifd_reserve(directory, tag, TIFF_SHORT, count);
    for (int i = 0; i < count; i++)
        values[i] = value;
}

void ht_tiff_ifd_set_long(ht_tiff_ifd *directory, int tag, int64_t value)
{
    ht_tiff_ifd_set(directory, tag, TIFF_LONG, 1, &(uint32_t){value});
}

/* Stores the last convergent of the value's continued fraction that fits 31 bits. Some readers take
 * the 32nd for a sign. */
void ht_tiff_ifd_set_rational(ht_tiff_ifd *directory, int tag, double value)
{
    double rest = fmin(fmax(value, 1.0 / INT32_MAX), INT32_MAX);
    double best[2] = {1, 0}, before[2] = {0, 1};
    for (;;) {
        double whole = floor(rest);
        double next[2] = {whole * best[0] + before[0], whole * best[1] + before[1]};
        if (!(next[0] <= INT32_MAX && next[1] <= INT32_MAX))
            break;
        memcpy(before, best, sizeof best);
        memcpy(best, next, sizeof best);
        if (rest == whole)
            break;
        rest = 1 / (rest - whole);
    }
    ht_tiff_ifd_set(directory, tag, TIFF_RATIONAL, 1,
                    (uint32_t[]){(uint32_t)best[0], (uint32_t)best[1]});
}

void ht_tiff_ifd_set_text(ht_tiff_ifd *directory, int tag, const char *text)
{
    ht_tiff_ifd_set(directory, tag, TIFF_ASCII, (int64_t)strlen(text) + 1, text);
}

void ht_tiff_ifd_copy(ht_tiff_ifd *directory, const ht_tiff_tag *tag)
{
    if (!tag || tag->count == 0 || ht_tiff_type_bytes(tag->type) == 0)
        return;
    bool unended = tag->type == TIFF_ASCII && ((const char *)tag->data)[tag->count - 1] != '\0';
    ht_tiff_ifd_set(directory, tag->tag, tag->type, tag->count + unended, tag->data);
}

void ht_tiff_ifd_add_child(ht_tiff_ifd *directory, int tag, ht_tiff_ifd *child)
{
    guint index;
    if (!find_entry(directory, tag, &index)) {
        entry added = {.tag = tag, .type = TIFF_LONG8};
        added.children = g_ptr_array_new_with_free_func((GDestroyNotify)ht_tiff_ifd_free);
        g_array_insert_val(directory->entries, index, added);
    }
    g_ptr_array_add(entry_at(directory, index)->children, child);
    entry_at(directory, index)->count++;
}

static int stored_type(const entry *entry, bool big)
{
    if (!big && (entry->type == TIFF_LONG8 || entry->type == TIFF_IFD8))
        return TIFF_LONG;
    return !big && entry->type == TIFF_SLONG8 ? TIFF_SLONG : entry->type;
}

static int word_bytes(bool big)
{
    return big ? 8 : 4;
}

/* Returns the bytes that the values take after the table, which is 0 if they fit in their entry. */
static int64_t outside_bytes(const entry *entry, bool big)
{
    int64_t bytes = entry->count * ht_tiff_type_bytes(stored_type(entry, big));
    return bytes > word_bytes(big) ? ht_round_up(bytes, 2) : 0;
}

static int64_t table_bytes(const ht_tiff_ifd *directory, bool big)
{
    int64_t entries = directory->entries->len;
    return big ? 8 + entries * 20 + 8 : 2 + entries * 12 + 4;
}

/* NOLINTNEXTLINE(misc-no-recursion): children have none of their own */
int64_t ht_tiff_ifd_bytes(const ht_tiff_ifd *directory, bool big)
{
    int64_t bytes = table_bytes(directory, big);
    for (guint i = 0; i < directory->entries->len; i++) {
        const entry *entry = entry_at(directory, i);
        bytes += outside_bytes(entry, big);
        for (int64_t k = 0; entry->children && k < entry->count; k++)
            bytes += ht_tiff_ifd_bytes(entry->children->pdata[k], big);
    }
    return bytes;
}

static uint8_t *put_integer(uint8_t *at, int64_t value, int bytes)
{
    if (bytes == 2)
        memcpy(at, &(uint16_t){value}, 2);
    else if (bytes == 4)
        memcpy(at, &(uint32_t){value}, 4);
    else
        memcpy(at, &value, 8);
    return at + bytes;
}

static void put_values(uint8_t *at, const entry *entry, bool big)
{
    if (stored_type(entry, big) == entry->type) {
        memcpy(at, entry->values, entry->count * ht_tiff_type_bytes(entry->type));
        return;
    }
    for (int64_t i = 0; i < entry->count; i++)
        at = put_integer(at, ((const int64_t *)entry->values)[i], 4);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void ht_tiff_ifd_store(const ht_tiff_ifd *directory, bool big, int64_t offset, int64_t next,
                       uint8_t *bytes)
{
    int word = word_bytes(big);
    int64_t used = table_bytes(directory, big);
    uint8_t *at = put_integer(bytes, directory->entries->len, big ? 8 : 2);
    for (guint i = 0; i < directory->entries->len; i++, at += word) {
        const entry *entry = entry_at(directory, i);
        at = put_integer(at, entry->tag, 2);
        at = put_integer(at, stored_type(entry, big), 2);
        at = put_integer(at, entry->count, word);
        uint8_t *values = at;
        if (outside_bytes(entry, big)) {
            put_integer(at, offset + used, word);
            values = bytes + used;
            used += outside_bytes(entry, big);
        }
        if (!entry->children)
            put_values(values, entry, big);
        for (int64_t k = 0; entry->children && k < entry->count; k++) {
            const ht_tiff_ifd *child = entry->children->pdata[k];
            int64_t end = used + ht_tiff_ifd_bytes(child, big);
            values = put_integer(values, offset + used, word);
            ht_tiff_ifd_store(child, big, offset + used, k + 1 < entry->count ? offset + end : 0,
                              bytes + used);
            used = end;
        }
    }
    put_integer(at, next, word);
}

GString *ht_tiff_new_header(bool big, const char *preamble)
{
    uint8_t start[16];
    int64_t length = 2LL * word_bytes(big),
            first = ht_round_up(length + (int64_t)strlen(preamble), 2);
    memset(start, G_BYTE_ORDER == G_BIG_ENDIAN ? 'M' : 'I', 2);
    uint8_t *at = put_integer(start + 2, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big)
        at = put_integer(put_integer(at, 8, 2), 0, 2);
    put_integer(at, first, word_bytes(big));
    GString *header = g_string_new_len((const char *)start, length);
    return g_string_append_len(header, preamble, first - length);
}
