/* An entry of PoCL's cache is a folder, AB/CDEF..., with program.bc and, further down, a shared
 * object for each kernel. Its name cannot be worked out beforehand, and a cache may have thousands,
 * too many to check at every start.
 *
 * So once a program has run, its entry is found among the shared objects that the process has
 * loaded. A note, which is a symbolic link, then leads from the program's key to that entry. The
 * entry's files are sealed: each gets its checksum in an extended attribute. For a program with no
 * note, all entries that lack a seal are checked. */
#include "device/pocl/cache.h"

#include <libdeflate.h>
#include <link.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/elf.h"

#define SEAL "user.halotile.crc32"
#define BITCODE "program.bc"

enum { PREFIX_LENGTH = 2, KERNEL_DEPTH = 3 };

static char *cache_folder(void)
{
    const char *chosen = g_getenv("POCL_CACHE_DIR");
    return chosen ? g_strdup(chosen)
                  : g_build_filename(g_get_user_cache_dir(), "pocl/kcache", NULL);
}

/* ---- Notes are symbolic links, which appear whole or not at all ---- */

static char *note_path(const char *key)
{
    g_autofree char *cache = cache_folder();
    return g_build_filename(cache, "halotile", key, NULL);
}

char *ht_pocl_note_load(const char *key)
{
    g_autofree char *path = note_path(key);
    return g_file_read_link(path, NULL);
}

void ht_pocl_note_store(const char *key, const char *text)
{
    g_autofree char *path = note_path(key), *folder = g_path_get_dirname(path);
    unlink(path);
    G_GNUC_UNUSED bool stored = g_mkdir_with_parents(folder, 0700) == 0 && symlink(text, path) == 0;
}

/* ---- Files ---- */

/* After its signature, LLVM's bitcode is a row of blocks, each with its length in its second word.
 */
static bool bitcode_is_whole(GBytes *file)
{
    size_t size = 0, at = 4;
    const char *data = g_bytes_get_data(file, &size);
    if (size <= at || memcmp(data, "BC\xc0\xde", at) != 0)
        return false;
    for (uint32_t words = 1; words && at + 8 <= size; at += 8 + 4 * (size_t)GUINT32_FROM_LE(words))
        memcpy(&words, data + at + 4, sizeof words);
    return at == size;
}

static GBytes *read_file(const char *path)
{
    char *data = NULL;
    size_t size = 0;
    return g_file_get_contents(path, &data, &size, NULL) ? g_bytes_new_take(data, size) : NULL;
}

static uint32_t checksum(GBytes *file)
{
    return libdeflate_crc32(0, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}

static bool read_seal(const char *path, uint32_t *sum)
{
    return getxattr(path, SEAL, sum, sizeof *sum) == sizeof *sum;
}

static void mend_file(const char *path)
{
    uint32_t sum = 0;
    bool is_sealed = read_seal(path, &sum);
    g_autoptr(GBytes) file = read_file(path);
    if (!file)
        return;
    bool is_whole =
        g_str_has_suffix(path, BITCODE) ? bitcode_is_whole(file) : ht_elf_is_whole(file);
    if (!is_whole || (is_sealed && sum != checksum(file)))
        unlink(path);
}

static void seal_file(const char *path)
{
    uint32_t sum = 0;
    g_autoptr(GBytes) file = read_seal(path, &sum) ? NULL : read_file(path);
    if (!file)
        return;
    sum = checksum(file);
    (void)setxattr(path, SEAL, &sum, sizeof sum, 0);
}

/* ---- Entries ---- */

/* The files that PoCL is still writing have other names, or lie outside the entries. */
static void visit_files(const char *folder, int depth, void (*visit)(const char *path))
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (depth == KERNEL_DEPTH ? g_str_has_suffix(name, ".so") : g_str_equal(name, BITCODE))
            visit(path);
        else if (depth < KERNEL_DEPTH)
            visit_files(path, depth + 1, visit);
    }
}

static bool is_hash(const char *name)
{
    return *name && !name[strspn(name, "ABCDEFGHIJKLMNOP")];
}

static void mend_unsealed_below(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *entry = g_build_filename(folder, name, NULL);
        g_autofree char *bitcode = g_build_filename(entry, BITCODE, NULL);
        uint32_t sum = 0;
        if (is_hash(name) && !read_seal(bitcode, &sum))
            visit_files(entry, 1, mend_file);
    }
}

static void mend_unsealed(void)
{
    g_autofree char *cache = cache_folder();
    g_autoptr(GDir) listing = g_dir_open(cache, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(cache, name, NULL);
        if (strlen(name) == PREFIX_LENGTH && is_hash(name))
            mend_unsealed_below(folder);
    }
}

/* `entries` is the text of a note: the entries' names, with blanks between them. */
static void visit_entries(const char *entries, void (*visit)(const char *path))
{
    g_autofree char *cache = cache_folder();
    g_auto(GStrv) names = g_strsplit(entries, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *entry = g_build_filename(cache, *name, NULL);
        visit_files(entry, 1, visit);
    }
}

/* A kernel is loaded as .../AB/CDEF.../KERNEL/VARIANT/KERNEL.so. */
static int note_if_kernel(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *entries)
{
    g_auto(GStrv) parts = g_strsplit(object->dlpi_name, "/", -1);
    int at = (int)g_strv_length(parts) - KERNEL_DEPTH - 2;
    if (at >= 0 && strlen(parts[at]) == PREFIX_LENGTH && is_hash(parts[at]) &&
        is_hash(parts[at + 1]))
        g_hash_table_add(entries, g_strconcat(parts[at], "/", parts[at + 1], NULL));
    return 0;
}

static GHashTable *loaded_entries(void)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    dl_iterate_phdr(note_if_kernel, entries);
    return entries;
}

GHashTable *ht_pocl_mend(const char *key)
{
    g_autofree char *entries = ht_pocl_note_load(key);
    if (entries)
        visit_entries(entries, mend_file);
    else
        mend_unsealed();
    return loaded_entries();
}

static void seal_entries(const char *key, const char *entries)
{
    g_autofree char *known = ht_pocl_note_load(key);
    if (*entries && g_strcmp0(known, entries) != 0)
        ht_pocl_note_store(key, entries);
    visit_entries(entries, seal_file);
}

/* A binary names its entry in its header. */
void ht_pocl_seal_binary(const char *key, GBytes *binary)
{
    enum { HEADER_BYTES = 128 };
    g_autoptr(GRegex) name = g_regex_new("[A-P]{2}/[A-P]{30,}", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(name, g_bytes_get_data(binary, NULL),
                            (gssize)MIN(g_bytes_get_size(binary), HEADER_BYTES), 0, 0, &match,
                            NULL))
        return;
    g_autofree char *entry = g_match_info_fetch(match, 0);
    seal_entries(key, entry);
}

/* Other threads may have loaded programs meanwhile. To check their entries too does no harm. */
void ht_pocl_seal(const char *key, GHashTable *loaded_before)
{
    g_autoptr(GHashTable) loaded = loaded_entries();
    g_autoptr(GString) entries = g_string_new(NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, loaded);
    for (void *entry; g_hash_table_iter_next(&each, &entry, NULL);)
        if (!g_hash_table_contains(loaded_before, entry))
            g_string_append_printf(entries, "%s%s", entries->len ? " " : "", (char *)entry);
    seal_entries(key, entries->str);
}
