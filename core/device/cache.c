/* Each entry is a file, KEY.program, that holds its bytes and then a CRC-32 of the key and those
 * bytes. Loading an entry updates its modification time, which thus shows its last use. */
#include "device/cache.h"

#include <glib/gstdio.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>
#include <utime.h>

#define SUFFIX ".program"
enum { KEY_LENGTH = 64, MAX_CACHE_BYTES = 256 << 20 };

typedef struct entry {
    char *path;
    int64_t bytes, used;
} entry;

static char *folder_path(void)
{
    const char *chosen = g_getenv("HALOTILE_CACHE_DIR");
    return chosen && *chosen ? g_strdup(chosen)
                             : g_build_filename(g_get_user_cache_dir(), "halotile", NULL);
}

static char *entry_path(const char *key)
{
    g_autofree char *folder = folder_path();
    return g_strconcat(folder, "/", key, SUFFIX, NULL);
}

static uint32_t checksum(const char *key, const void *binary, size_t bytes)
{
    return libdeflate_crc32(libdeflate_crc32(0, key, KEY_LENGTH), binary, bytes);
}

char *ht_binary_key(const char *const *parts)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *parts; parts++)
        g_checksum_update(hash, (const guchar *)*parts, (gssize)strlen(*parts) + 1);
    return g_strdup(g_checksum_get_string(hash));
}

GBytes *ht_binary_load(const char *key)
{
    g_autofree char *path = entry_path(key);
    g_autofree char *contents = NULL;
    size_t bytes = 0;
    uint32_t sum = 0;
    if (!g_file_get_contents(path, &contents, &bytes, NULL) || bytes <= sizeof sum)
        return NULL;
    bytes -= sizeof sum;
    memcpy(&sum, contents + bytes, sizeof sum);
    if (sum != checksum(key, contents, bytes))
        return NULL;
    g_utime(path, NULL);
    return g_bytes_new_take(g_steal_pointer(&contents), bytes);
}

char *ht_binary_find(const char *key)
{
    g_autoptr(GBytes) binary = ht_binary_load(key);
    return binary ? entry_path(key) : NULL;
}

void ht_binary_drop(const char *key)
{
    g_autofree char *path = entry_path(key);
    g_unlink(path);
}

/* The folder may hold other programs' files, which must stay. A temporary file that a killed writer
 * left behind counts as an entry. */
static bool is_entry(const char *name)
{
    return strspn(name, "0123456789abcdef") == KEY_LENGTH &&
           g_str_has_prefix(name + KEY_LENGTH, SUFFIX);
}

static int newest_first(const void *a, const void *b)
{
    const entry *first = a, *second = b;
    return (first->used < second->used) - (first->used > second->used);
}

static void trim(void)
{
    g_autofree char *folder = folder_path();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(entry));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf facts;
        if (is_entry(name) && g_stat(path, &facts) == 0) {
            entry found = {g_steal_pointer(&path), facts.st_size, facts.st_mtime};
            g_array_append_val(entries, found);
        }
    }
    g_array_sort(entries, newest_first);
    int64_t total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const entry *next = &g_array_index(entries, entry, i);
        total += next->bytes;
        if (total > MAX_CACHE_BYTES)
            g_unlink(next->path);
        g_free(next->path);
    }
}

bool ht_binary_can_store(void)
{
    g_autofree char *folder = folder_path();
    return g_mkdir_with_parents(folder, 0700) == 0 && g_access(folder, W_OK) == 0;
}

bool ht_binary_store(const char *key, const void *binary, size_t bytes)
{
    uint32_t sum = checksum(key, binary, bytes);
    g_autoptr(GString) contents = g_string_new_len(binary, (gssize)bytes);
    g_string_append_len(contents, (const char *)&sum, sizeof sum);
    g_autofree char *path = entry_path(key);
    /* The file is renamed into place but not flushed, since the checksum catches a lost write. */
    GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    if (!g_file_set_contents_full(path, contents->str, (gssize)contents->len, flags, 0644, NULL))
        return false;
    trim();
    return true;
}
