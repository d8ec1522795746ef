/* Stores the pipeline's text in a directory that is being written, finds it again, and checks that
 * the file which has it is complete. */
#include "formats/tiff/container/provenance.h"

#include <string.h>

#define HEADING "; halotile made this file with the pipeline below.\n"

enum { PRIVATE_TAG = 65260, BLOCKS_AT_ONCE = 512, MOST_DIRECTORIES = 1 << 22 };

void ht_tiff_store_provenance(ht_tiff_ifd *first, const char *text)
{
    g_autofree char *headed = g_strconcat(HEADING, text, NULL);
    ht_tiff_ifd_set_text(first, TIFFTAG_TARGETPRINTER, headed);
}

bool ht_tiff_load_provenance(ht_tiff_file *file, const ht_tiff_directory *first, const char **text,
                             GError **error)
{
    ht_tiff_tag standard, private;
    if (!ht_tiff_directory_load(file, first, TIFFTAG_TARGETPRINTER, &standard, error) ||
        !ht_tiff_directory_load(file, first, PRIVATE_TAG, &private, error))
        return false;
    if (standard.data && g_str_has_prefix(standard.data, HEADING))
        *text = (const char *)standard.data + strlen(HEADING);
    else
        *text = ht_tiff_type_bytes(private.type) == 1 ? private.data : NULL;
    return true;
}

static bool holds_blocks(const ht_tiff_file *file, const ht_tiff_directory *directory)
{
    bool tiled = ht_tiff_directory_find(directory, TIFFTAG_TILEOFFSETS).count > 0;
    ht_tiff_entry offsets =
        ht_tiff_directory_find(directory, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    ht_tiff_entry sizes =
        ht_tiff_directory_find(directory, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    for (int64_t first = 0; first < offsets.count; first += BLOCKS_AT_ONCE) {
        uint64_t offset[BLOCKS_AT_ONCE], size[BLOCKS_AT_ONCE];
        int64_t count = MIN(BLOCKS_AT_ONCE, offsets.count - first);
        if (!ht_tiff_file_integers(file, &offsets, first, count, offset, NULL) ||
            !ht_tiff_file_integers(file, &sizes, first, count, size, NULL))
            return false;
        for (int64_t i = 0; i < count; i++)
            if (!ht_tiff_file_holds(file, offset[i], size[i], NULL))
                return false;
    }
    return true;
}

/* The provenance lies at the start of a file, so it is there even in a copy that broke off. This
 * checks that every block of every directory is there too. */
static bool is_whole(ht_tiff_file *file)
{
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(waiting, file->first_directory);
    for (guint i = 0; i < waiting->len; i++) {
        g_auto(ht_tiff_directory) directory = {0};
        if (!ht_tiff_directory_read(file, g_array_index(waiting, uint64_t, i), &directory, NULL) ||
            !holds_blocks(file, &directory))
            return false;
        int64_t levels = ht_tiff_directory_find(&directory, TIFFTAG_SUBIFD).count;
        if (waiting->len + levels > MOST_DIRECTORIES)
            return false;
        for (int64_t level = 0; level < levels; level++) {
            uint64_t offset = ht_tiff_directory_integer(file, &directory, TIFFTAG_SUBIFD, level, 0);
            g_array_append_val(waiting, offset);
        }
        if (directory.next)
            g_array_append_val(waiting, directory.next);
    }
    return true;
}

char *ht_tiff_read_provenance(const char *path, bool *whole)
{
    ht_tiff_file file = {0};
    g_auto(ht_tiff_directory) first = {0};
    const char *text = NULL;
    bool found = ht_tiff_file_open(&file, path, NULL) &&
                 ht_tiff_directory_read(&file, file.first_directory, &first, NULL) &&
                 ht_tiff_load_provenance(&file, &first, &text, NULL) && text;
    char *copy = found ? g_strdup(text) : NULL;
    *whole = found && is_whole(&file);
    ht_tiff_file_close(&file);
    return copy;
}
