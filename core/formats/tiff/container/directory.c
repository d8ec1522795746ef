/* A directory's entries are read at once, but a tag's values only when they are asked for. All that
 * is loaded counts against the file's allowance, and long values are loaded once for all pages. */
#include "formats/tiff/container/directory.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TAG_BYTES = 256 << 20, LONG_VALUE_BYTES = 64, MAX_ENTRIES = 65535 };

/* A stretch of the file, kept because small directories lie close together. */
typedef struct window {
    uint64_t start, length;
    uint8_t bytes[2048];
} window;

/* Returns 0 if the integer cannot be read. */
static uint64_t peek_integer(const ht_tiff_file *file, window *window, uint64_t offset, int bytes)
{
    if (!ht_tiff_file_holds(file, offset, bytes, NULL))
        return 0;
    if (offset < window->start || offset + bytes > window->start + window->length) {
        window->start = offset;
        window->length = MIN(sizeof window->bytes, file->size - offset);
        if (!ht_tiff_file_read(file, offset, (int64_t)window->length, window->bytes, NULL))
            return window->length = 0;
    }
    return ht_tiff_integer_at(file, window->bytes + (offset - window->start), bytes);
}

bool ht_tiff_file_outnumbers(const ht_tiff_file *file, int64_t limit)
{
    int word = file->bigtiff ? 8 : 4, count_bytes = file->bigtiff ? 8 : 2;
    window window = {0};
    uint64_t offset = file->first_directory, landmark = 0;
    for (int64_t seen = 1; offset != 0 && offset != landmark; seen++) {
        if (seen > limit)
            return true;
        /* Brent's algorithm: a loop comes back to a landmark, which moves at each power of two. */
        landmark = seen & (seen - 1) ? landmark : offset;
        uint64_t entries = peek_integer(file, &window, offset, count_bytes);
        if (entries > MAX_ENTRIES || offset > (uint64_t)file->size)
            break;
        offset = peek_integer(file, &window, offset + count_bytes + entries * (4 + 2 * word), word);
    }
    return false;
}

static bool spend(ht_tiff_file *file, int64_t bytes, GError **error)
{
    file->allowance -= bytes;
    return file->allowance >= 0 ||
           ht_fail(error, HT_FAILED, "the file is damaged: its directories or tags overlap");
}

static int compare_entries(const void *a, const void *b)
{
    return ((const ht_tiff_entry *)a)->tag - ((const ht_tiff_entry *)b)->tag;
}

static void parse_entries(const ht_tiff_file *file, ht_tiff_directory *directory, int count)
{
    int word = file->bigtiff ? 8 : 4;
    int64_t entry_bytes = 4 + 2 * word;
    g_autoptr(GArray) usable = g_array_sized_new(false, false, sizeof(ht_tiff_entry), count);
    for (int i = 0; i < count; i++) {
        const uint8_t *at = directory->bytes + i * entry_bytes;
        /* The cap keeps sizes from overflowing, and is still more than any file holds. */
        ht_tiff_entry entry = {
            .tag = ht_tiff_integer_at(file, at, 2),
            .type = ht_tiff_integer_at(file, at + 2, 2),
            .count = (int64_t)MIN(ht_tiff_integer_at(file, at + 4, word), 1ULL << 56)};
        int64_t bytes = entry.count * ht_tiff_type_bytes(entry.type);
        entry.position = bytes <= word
                             ? directory->start + i * entry_bytes + 4 + word
                             : MIN(ht_tiff_integer_at(file, at + 4 + word, word), 1ULL << 62);
        if (bytes > 0)
            g_array_append_val(usable, entry);
    }
    /* The sort is stable, so of two entries with one tag the first in the file stays. */
    g_array_sort(usable, compare_entries);
    gsize length;
    ht_tiff_entry *entries = directory->entries = g_array_steal(usable, &length);
    for (gsize i = 0; i < length; i++)
        if (i == 0 || entries[i].tag != entries[directory->count - 1].tag)
            entries[directory->count++] = entries[i];
}

bool ht_tiff_directory_read(ht_tiff_file *file, uint64_t offset, ht_tiff_directory *directory,
                            GError **error)
{
    int word = file->bigtiff ? 8 : 4, count_bytes = file->bigtiff ? 8 : 2;
    uint8_t head[8];
    if (!ht_tiff_file_read(file, offset, count_bytes, head, error))
        return false;
    uint64_t count = ht_tiff_integer_at(file, head, count_bytes);
    if (count > MAX_ENTRIES)
        return ht_fail(error, HT_FAILED, "the file is damaged: %" PRIu64 " tags are declared",
                       count);
    int64_t length = (int64_t)count * (4 + 2 * word);
    directory->offset = offset;
    directory->start = offset + count_bytes;
    /* Some writers leave out the link after the last directory. */
    bool linked = directory->start + length + word <= (uint64_t)file->size;
    directory->length = length + (linked ? word : 0);
    directory->bytes = g_malloc(directory->length + 1);
    if (!ht_tiff_file_read(file, directory->start, (int64_t)directory->length, directory->bytes,
                           error) ||
        !spend(file, length, error))
        return false;
    directory->next = linked ? ht_tiff_integer_at(file, directory->bytes + length, word) : 0;
    parse_entries(file, directory, (int)count);
    return true;
}

void ht_tiff_directory_clear(ht_tiff_directory *directory)
{
    g_free(directory->entries);
    g_free(directory->bytes);
}

ht_tiff_entry ht_tiff_directory_find(const ht_tiff_directory *directory, int tag)
{
    for (int i = 0; i < directory->count && directory->entries[i].tag <= tag; i++)
        if (directory->entries[i].tag == tag)
            return directory->entries[i];
    return (ht_tiff_entry){.tag = tag};
}

/* Values that lie in the directory itself cost no system call. */
static bool read_near(const ht_tiff_file *file, const ht_tiff_directory *directory, uint64_t offset,
                      int64_t bytes, void *to, GError **error)
{
    if (offset < directory->start || offset + bytes > directory->start + directory->length)
        return ht_tiff_file_read(file, offset, bytes, to, error);
    memcpy(to, directory->bytes + (offset - directory->start), bytes);
    return true;
}

int64_t ht_tiff_directory_integer(const ht_tiff_file *file, const ht_tiff_directory *directory,
                                  int tag, int64_t index, int64_t otherwise)
{
    ht_tiff_entry entry = ht_tiff_directory_find(directory, tag);
    int bytes = ht_tiff_type_bytes(entry.type);
    uint8_t value[8];
    if (index >= entry.count || !ht_tiff_type_is_integer(entry.type) ||
        !read_near(file, directory, entry.position + index * bytes, bytes, value, NULL))
        return otherwise;
    return (int64_t)MIN(ht_tiff_integer_at(file, value, bytes), (uint64_t)INT64_MAX);
}

static void *load_values(ht_tiff_file *file, const ht_tiff_directory *directory,
                         const ht_tiff_entry *entry, int64_t bytes, GError **error)
{
    if (!ht_tiff_file_holds(file, entry->position, bytes, error) || !spend(file, bytes, error))
        return NULL;
    g_autofree char *values = g_malloc0(bytes + 1);
    if (!read_near(file, directory, entry->position, bytes, values, error))
        return NULL;
    ht_tiff_values_to_host(file, values, entry->count, entry->type);
    return g_steal_pointer(&values);
}

bool ht_tiff_directory_load(ht_tiff_file *file, const ht_tiff_directory *directory, int tag,
                            ht_tiff_tag *loaded, GError **error)
{
    ht_tiff_entry entry = ht_tiff_directory_find(directory, tag);
    *loaded = (ht_tiff_tag){.tag = tag, .type = entry.type, .count = entry.count};
    int64_t bytes = entry.count * ht_tiff_type_bytes(entry.type);
    if (bytes == 0)
        return true;
    if (bytes > MAX_TAG_BYTES)
        return ht_fail(error, HT_FAILED, "tag %d has %" PRId64 " bytes, over the limit of 256 MiB",
                       tag, bytes);
    g_autofree char *place = NULL;
    if (bytes >= LONG_VALUE_BYTES) {
        place = g_strdup_printf("%" PRIu64 " %d %" PRId64, entry.position, entry.type, bytes);
        loaded->data = g_hash_table_lookup(file->long_values, place);
        if (loaded->data)
            return true;
    }
    void *values = load_values(file, directory, &entry, bytes, error);
    if (!values)
        return ht_fail_within(error, "tag %d", tag);
    if (place)
        g_hash_table_insert(file->long_values, g_steal_pointer(&place), values);
    else
        ht_tiff_file_keep(file, values);
    loaded->data = values;
    return true;
}
