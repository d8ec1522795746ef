/* The head of a text is searched and not parsed, since it is not a whole document. */
#include "formats/tiff/set/xml_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/tiff/container/directory.h"
#include "formats/tiff/meta/descriptions.h"

enum { HEAD_BYTES = 4096, MOST_BYTES = 256 << 20 };

bool ht_ome_is_companion(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_str_has_suffix(lower, ".ome") && !g_str_has_suffix(lower, ".ome.xml"))
        return false;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    ht_tiff_file file = {0};
    bool is_tiff = ht_tiff_file_open(&file, path, NULL);
    ht_tiff_file_close(&file);
    return !is_tiff;
}

static char *read_companion(const char *path, int64_t most, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        ht_fail(error, HT_FAILED, "this is a folder, a pipe or a device, not a file of OME-XML");
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        ht_fail(error, HT_FAILED, "cannot open it: %s", g_strerror(errno));
        return NULL;
    }
    size_t bytes = (size_t)MIN(status.st_size, most);
    g_autofree char *text = g_malloc0(bytes + 1);
    bool whole = fread(text, 1, bytes, file) == bytes;
    fclose(file);
    if (!whole)
        ht_fail(error, HT_FAILED, "cannot read it to its end");
    return whole ? g_steal_pointer(&text) : NULL;
}

static char *read_description(ht_tiff_file *file, int64_t most, GError **error)
{
    g_auto(ht_tiff_directory) first = {0};
    if (!ht_tiff_directory_read(file, file->first_directory, &first, error))
        return NULL;
    ht_tiff_entry entry = ht_tiff_directory_find(&first, TIFFTAG_IMAGEDESCRIPTION);
    int64_t bytes = ht_tiff_type_bytes(entry.type) == 1 ? MIN(entry.count, most) : 0;
    if (bytes == 0)
        return g_strdup("");
    if (!ht_tiff_file_holds(file, entry.position, bytes, error))
        return NULL;
    g_autofree char *text = g_malloc0(bytes + 1);
    return ht_tiff_file_read(file, entry.position, bytes, text, error) ? g_steal_pointer(&text)
                                                                       : NULL;
}

static char *read_start(const char *path, int64_t most, GError **error)
{
    if (ht_ome_is_companion(path))
        return read_companion(path, most, error);
    ht_tiff_file file = {0};
    char *text =
        ht_tiff_file_open(&file, path, error) ? read_description(&file, most, error) : NULL;
    ht_tiff_file_close(&file);
    return text;
}

char *ht_ome_read_text(const char *path, GError **error)
{
    g_autofree char *text = read_start(path, MOST_BYTES + 1, error);
    if (!text || strlen(text) <= MOST_BYTES)
        return g_steal_pointer(&text);
    ht_fail(error, HT_FAILED, "its OME-XML is over the limit of 256 MiB");
    return NULL;
}

ht_ome_head ht_ome_read_head(const char *path)
{
    g_autofree char *start = read_start(path, HEAD_BYTES, NULL);
    ht_ome_head head = {.is_ome = ht_tiff_is_ome(start)};
    if (!head.is_ome)
        return head;
    head.binary_only = strstr(start, "BinaryOnly") != NULL;
    g_autoptr(GRegex) root = g_regex_new(
        "<(?:\\w+:)?OME(?:\\s[^>]*)?\\sUUID\\s*=\\s*[\"']([^\"']*)[\"']", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *uuid =
        g_regex_match(root, start, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    g_strlcpy(head.uuid, uuid ? uuid : "", sizeof head.uuid);
    return head;
}
