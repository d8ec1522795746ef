/* formats/members.h decides which files stay open. To it, a member is a reader of a format that has
 * nothing but the open file, so opening one again reads only its header. */
#include "formats/tiff/set/set.h"

#include <string.h>

#include "base/cache_key.h"
#include "formats/members.h"
#include "formats/tiff/container/walk.h"

struct ht_tiff_set {
    ht_members *files;
    GPtrArray *members;
    char *digest; /* of the XML */
    GHashTable *kept,
        *long_values; /* those of ht_tiff_file, for files that tags were loaded from */
};

typedef struct ht_tiff_member {
    ht_tiff_set *set;
    ht_member *file;
    char *path;
    GArray *pages;
} ht_tiff_member;

/* ---- A member's open file ---- */

typedef struct open_file {
    ht_reader base;
    ht_tiff_file file;
    char *path;
} open_file;

static const ht_format member_format;

static void close_file(ht_reader *reader)
{
    open_file *self = (open_file *)reader;
    ht_tiff_file_close(&self->file);
    g_free(self->path);
    g_free(self);
}

static ht_reader *open_member(const ht_location *location,
                              const ht_source_options *options G_GNUC_UNUSED,
                              const ht_reader *main G_GNUC_UNUSED, GError **error)
{
    open_file *self = g_new(open_file, 1);
    *self = (open_file){.base = {&member_format, 1}, .path = g_strdup(location->path)};
    if (ht_tiff_file_open(&self->file, self->path, error))
        return &self->base;
    close_file(&self->base);
    ht_fail_within(error, "%s", location->path);
    return NULL;
}

static void identify(const ht_reader *reader, GArray *key)
{
    ht_tiff_file_identify(&((const open_file *)reader)->file, key);
}

static bool unchanged(const ht_reader *reader, GError **error)
{
    const open_file *self = (const open_file *)reader;
    return ht_tiff_file_unchanged(&self->file, error) || ht_fail_within(error, "%s", self->path);
}

static const ht_format member_format = {
    .open = open_member, .identify = identify, .unchanged = unchanged, .close = close_file};

static ht_tiff_file *hold(const ht_tiff_member *member, GError **error)
{
    open_file *opened = (open_file *)ht_member_hold(member->file, error);
    return opened ? &opened->file : NULL;
}

/* ---- The set ---- */

static void free_member(void *data)
{
    ht_tiff_member *member = data;
    g_clear_pointer(&member->pages, g_array_unref);
    g_free(member->path);
    g_free(member);
}

ht_tiff_set *ht_tiff_set_new(const char *text)
{
    ht_tiff_set *set = g_new(ht_tiff_set, 1);
    *set = (ht_tiff_set){
        .files = ht_members_new(),
        .members = g_ptr_array_new_with_free_func(free_member),
        .digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1),
        .kept = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_ptr_array_unref, NULL),
        .long_values = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_hash_table_unref, NULL)};
    return set;
}

void ht_tiff_set_free(ht_tiff_set *set)
{
    ht_members_free(set->files);
    g_ptr_array_unref(set->members);
    g_hash_table_unref(set->kept);
    g_hash_table_unref(set->long_values);
    g_free(set->digest);
    g_free(set);
}

GArray *ht_tiff_set_add(ht_tiff_set *set, const char *path, GError **error)
{
    ht_tiff_member *member = g_new(ht_tiff_member, 1);
    *member = (ht_tiff_member){set, ht_members_add_bare(set->files, path, &member_format),
                               .path = g_strdup(path)};
    g_ptr_array_add(set->members, member);
    ht_tiff_file *file = hold(member, error);
    if (!file)
        return NULL;
    member->pages = ht_tiff_pages_read(file, error);
    ht_member_release(member->file);
    if (!member->pages)
        ht_fail_within(error, "%s", path);
    for (guint i = 0; member->pages && i < member->pages->len; i++)
        g_array_index(member->pages, ht_tiff_page, i).member = member;
    return member->pages;
}

int64_t ht_tiff_set_count(const ht_tiff_set *set)
{
    return set->members->len;
}

void ht_tiff_set_identify(ht_tiff_set *set, GArray *key)
{
    ht_cache_key_add_bytes(key, set->digest, strlen(set->digest));
    ht_members_identify(set->files, key);
}

bool ht_tiff_set_unchanged(ht_tiff_set *set, GError **error)
{
    return ht_members_unchanged(set->files, error);
}

/* ---- Pages ---- */

ht_tiff_file *ht_tiff_page_hold(const ht_tiff_file *own, const ht_tiff_page *page, GError **error)
{
    return page->member ? hold(page->member, error) : (ht_tiff_file *)own;
}

void ht_tiff_page_release(const ht_tiff_page *page)
{
    if (page->member)
        ht_member_release(page->member->file);
}

void ht_tiff_page_release_loaded(const ht_tiff_page *page, ht_tiff_file *file)
{
    const ht_tiff_set *set = page->member ? page->member->set : NULL;
    if (set && !g_hash_table_contains(set->kept, file->kept)) {
        g_hash_table_add(set->kept, g_ptr_array_ref(file->kept));
        g_hash_table_add(set->long_values, g_hash_table_ref(file->long_values));
    }
    ht_tiff_page_release(page);
}

bool ht_tiff_page_load(ht_tiff_file *own, const ht_tiff_page *page, int tag, ht_tiff_tag *loaded,
                       GError **error)
{
    ht_tiff_file *file = ht_tiff_page_hold(own, page, error);
    if (!file)
        return false;
    g_auto(ht_tiff_directory) directory = {0};
    bool read = ht_tiff_directory_read(file, page->directory, &directory, error) &&
                ht_tiff_directory_load(file, &directory, tag, loaded, error);
    ht_tiff_page_release_loaded(page, file);
    return read;
}

const char *ht_tiff_page_path(const ht_tiff_page *page)
{
    return page->member ? page->member->path : NULL;
}

bool ht_tiff_page_blame(const ht_tiff_page *page, GError **error)
{
    return page->member && ht_fail_within(error, "%s", page->member->path);
}
