/* A glob is expanded one part at a time, from slash to slash. Each folder's names are kept sorted
 * both by their starts and by their ends, so the plain text at either end of a part narrows the
 * search to a few names before any is matched. */
#include "pipeline/wildcard.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "registry/places.h"

#define WILDCARDS "*?["

struct ht_listings {
    GHashTable *by_folder; /* of listing */
};

typedef struct listing {
    GPtrArray *names;
    GPtrArray *reversed; /* the same names, each with its bytes in reverse order */
} listing;

static void free_listing(void *data)
{
    listing *self = data;
    g_ptr_array_unref(self->names);
    g_ptr_array_unref(self->reversed);
    g_free(self);
}

ht_listings *ht_listings_new(void)
{
    ht_listings *listings = g_new(ht_listings, 1);
    listings->by_folder = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_listing);
    return listings;
}

void ht_listings_free(ht_listings *listings)
{
    g_hash_table_unref(listings->by_folder);
    g_free(listings);
}

static int compare_bytes(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static int compare_naturally(const void *one, const void *other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

static const listing *list_folder(ht_listings *listings, const char *folder, GError **error)
{
    listing *self = g_hash_table_lookup(listings->by_folder, folder);
    if (self)
        return self;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) names = ht_folder_names(folder, &cause);
    if (cause && cause->code != G_FILE_ERROR_NOENT && cause->code != G_FILE_ERROR_NOTDIR) {
        ht_fail(error, HT_FAILED, "%s", cause->message);
        return NULL;
    }
    self = g_new(listing, 1);
    *self = (listing){g_steal_pointer(&names), g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < self->names->len; i++)
        g_ptr_array_add(self->reversed, g_strreverse(g_strdup(self->names->pdata[i])));
    g_ptr_array_sort(self->names, compare_bytes);
    g_ptr_array_sort(self->reversed, compare_bytes);
    g_hash_table_insert(listings->by_folder, g_strdup(folder), self);
    return self;
}

/* ---- One part of a glob ---- */

void ht_wildcard_add_text(GString *glob, const char *text)
{
    for (; *text; text++) {
        if (strchr(WILDCARDS "]\\", *text))
            g_string_append_c(glob, '\\');
        g_string_append_c(glob, *text);
    }
}

/* Returns the part without its escapes. Sets *head to the length of the plain text that it starts
 * with, and *tail to where the plain text that it ends with starts. */
static char *unescape(const char *part, size_t *head, size_t *tail)
{
    GString *text = g_string_new(NULL);
    *head = SIZE_MAX;
    *tail = 0;
    for (; *part; part++) {
        if (*part == '\\' && part[1]) {
            part++;
        } else if (strchr(WILDCARDS "]", *part)) {
            *head = MIN(*head, text->len);
            *tail = text->len + 1;
        }
        g_string_append_c(text, *part);
    }
    *head = MIN(*head, text->len);
    return g_string_free(text, FALSE);
}

/* How many of the sorted names lie before those that start with `start`, or with `through` set,
 * before their end. */
static guint count_before(const GPtrArray *names, const char *start, bool through)
{
    guint low = 0, high = names->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        int order = strncmp(names->pdata[middle], start, strlen(start));
        if (order < 0 || (through && order == 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_matches(const listing *in, const char *folder, const char *part,
                        const char *const ends[2], GPtrArray *paths)
{
    const GPtrArray *sorted[] = {in->names, in->reversed};
    guint first[2], last[2];
    for (int side = 0; side < 2; side++) {
        first[side] = count_before(sorted[side], ends[side], false);
        last[side] = count_before(sorted[side], ends[side], true);
    }
    int side = last[1] - first[1] < last[0] - first[0];
    for (guint i = first[side]; i < last[side]; i++) {
        g_autofree char *name = g_strdup(sorted[side]->pdata[i]);
        if (fnmatch(part, side ? g_strreverse(name) : name, 0) == 0)
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
}

/* `folder` is empty for the working directory. */
static bool expand_part(ht_listings *listings, const char *folder, const char *part,
                        GPtrArray *paths, GError **error)
{
    size_t head = 0, tail = 0;
    g_autofree char *text = unescape(part, &head, &tail);
    g_autofree char *exact = g_build_filename(folder, text, NULL);
    struct stat status;
    if (lstat(exact, &status) == 0) {
        g_ptr_array_add(paths, g_steal_pointer(&exact));
        return true;
    }
    if (!tail)
        return true;
    const listing *in = list_folder(listings, *folder ? folder : ".", error);
    g_autofree char *start = g_strndup(text, head), *end = g_strreverse(g_strdup(text + tail));
    if (in)
        add_matches(in, folder, part, (const char *[]){start, end}, paths);
    return in != NULL;
}

GPtrArray *ht_wildcard_expand(ht_listings *listings, const char *glob, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(*glob == '/' ? "/" : ""));
    for (char **part = parts; *part; part++) {
        if (!**part)
            continue;
        g_autoptr(GPtrArray) folders = paths;
        paths = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; i < folders->len; i++)
            if (!expand_part(listings, folders->pdata[i], *part, paths, error))
                return NULL;
    }
    g_ptr_array_sort(paths, compare_naturally);
    return g_steal_pointer(&paths);
}
