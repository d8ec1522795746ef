/* The names in a few folders are remembered, so that a file without side files usually costs one
 * stat of its folder. A folder that has changed is listed again at most once a second, since a
 * batch may be writing into it. Meanwhile, and in a folder too large to list, each name is tried
 * with its ending in lower and in upper case, which is what GDAL does past 1,000 files. */
#include "io/sides.h"

#include <string.h>
#include <sys/stat.h>

#include "base/lock.h"
#include "io/identity.h"

enum { MOST_FOLDERS = 16, MOST_ENTRIES = 4096 };

/* ---- Listings ---- */

typedef struct listing {
    struct stat folder; /* as it was before it was listed */
    int64_t listed_at;  /* in microseconds of the monotonic clock */
    /* It was read to the end, and so long after the last change that any later one gives the folder
     * another time, however coarse the clock of its file system. */
    bool is_reliable;
    bool is_too_large;
    GHashTable *names; /* the real name by the name in lower case */
} listing;

static GMutex lock;
static GQueue listings = G_QUEUE_INIT; /* the most recently used first */

static void read_folder(listing *self, const char *path, const struct stat *status)
{
    self->folder = *status;
    self->listed_at = g_get_monotonic_time();
    bool is_settled = g_get_real_time() / G_USEC_PER_SEC > status->st_ctim.tv_sec + 2;
    g_hash_table_remove_all(self->names);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    int count = 0;
    for (const char *name; folder && count <= MOST_ENTRIES && (name = g_dir_read_name(folder));
         count++)
        if (!g_str_has_suffix(name, ".tif"))
            g_hash_table_insert(self->names, g_ascii_strdown(name, -1), g_strdup(name));
    self->is_too_large = count > MOST_ENTRIES;
    self->is_reliable = folder && is_settled && !self->is_too_large;
    if (self->is_too_large)
        g_hash_table_remove_all(self->names);
}

static int compare_folder(const void *known, const void *status)
{
    return !ht_same_file(&((const listing *)known)->folder, status);
}

/* With the lock. Sets *is_complete to whether a name that the listing lacks is surely absent. */
static const listing *find_listing(const char *path, const struct stat *status, bool *is_complete)
{
    GList *link = g_queue_find_custom(&listings, status, compare_folder);
    bool is_known = link != NULL;
    if (!link && listings.length < MOST_FOLDERS) {
        listing fresh = {.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        g_queue_push_tail(&listings, g_memdup2(&fresh, sizeof fresh));
    }
    link = link ? link : listings.tail;
    g_queue_unlink(&listings, link);
    g_queue_push_head_link(&listings, link);

    listing *self = link->data;
    *is_complete = is_known && self->is_reliable &&
                   self->folder.st_ctim.tv_sec == status->st_ctim.tv_sec &&
                   self->folder.st_ctim.tv_nsec == status->st_ctim.tv_nsec;
    bool is_old = g_get_monotonic_time() - self->listed_at > G_USEC_PER_SEC;
    if (!is_known || (!*is_complete && is_old && !self->is_too_large)) {
        read_folder(self, path, status);
        *is_complete = self->is_reliable;
    }
    return self;
}

/* ---- Names ---- */

/* A side file that there may be. The first `kept` letters of its name come from the image's. */
typedef struct candidate {
    ht_side side;
    size_t kept;
    char *listed; /* NULL, or how the listing spells it */
} candidate;

static void add(GArray *all, ht_side_kind kind, const char *start, const char *ending,
                bool exclusive)
{
    candidate made = {{kind, NULL, g_strconcat(start, ending, NULL), exclusive},
                      .kept = strlen(start)};
    g_array_append_val(all, made);
}

/* The RPCs of IMG_X_R1C1.TIF, from Pleiades or SPOT, are in RPC_X.XML, and DIM_X.XML says where
 * that tile lies in the scene. */
static void add_airbus(GArray *all, const char *stem)
{
    if (g_ascii_strncasecmp(stem, "IMG_", 4) != 0)
        return;
    g_autofree char *scene = g_strdup(stem + 4);
    char *tile = strrchr(scene, '_');
    if (tile && tile[1] == 'R' && g_ascii_isdigit(tile[2]))
        *tile = '\0';
    g_autofree char *rpc = g_strconcat("RPC_", scene, NULL),
                    *dim = g_strconcat("DIM_", scene, NULL);
    add(all, HT_SIDE_VENDOR_RPC, rpc, ".xml", false);
    add(all, HT_SIDE_VENDOR_RPC, dim, ".xml", false);
}

static GArray *list_candidates(const char *name)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(candidate));
    const char *dot = strrchr(name, '.');
    g_autofree char *stem = g_strndup(name, dot ? (size_t)(dot - name) : strlen(name));
    add(all, HT_SIDE_AUX_XML, name, ".aux.xml", true);
    add(all, HT_SIDE_AUX, name, ".aux", true);
    add(all, HT_SIDE_MASK, name, ".msk", true);
    add(all, HT_SIDE_OVERVIEWS, name, ".ovr", true);
    if (dot && strlen(dot) > 2) {
        g_autofree char *ending = g_ascii_strdown(dot, -1);
        g_autofree char *with_w = g_strconcat(ending, "w", NULL);
        const char brief[] = {'.', ending[1], ending[strlen(ending) - 1], 'w', '\0'};
        add(all, HT_SIDE_AUX, stem, ".aux", false);
        add(all, HT_SIDE_WORLD, stem, brief, true);
        add(all, HT_SIDE_WORLD, stem, with_w, true);
    }
    add(all, HT_SIDE_WORLD, stem, ".wld", false);
    add(all, HT_SIDE_TAB, stem, ".tab", false);
    add(all, HT_SIDE_RPC, stem, ".rpb", false);
    add(all, HT_SIDE_RPC, stem, "_rpc.txt", false);
    add(all, HT_SIDE_XML, stem, ".xml", false);
    add_airbus(all, stem);
    return all;
}

/* Gives each candidate its spelling in the listing, and returns whether that is complete. */
static bool look_up(GArray *all, const char *folder, bool only_older)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return true;
    HT_HOLD(&lock);
    bool is_complete = false;
    const listing *known = find_listing(folder, &status, &is_complete);
    for (guint i = 0; i < all->len; i++) {
        candidate *each = &g_array_index(all, candidate, i);
        g_autofree char *folded = g_ascii_strdown(each->side.usual_name, -1);
        each->listed = g_strdup(g_hash_table_lookup(known->names, folded));
    }
    return is_complete || (only_older && !known->is_too_large);
}

/* Whether the folder has another image, whose name is `start` followed by `rest`. */
static bool has_twin(const char *image, const char *prefix, const char *start, size_t letters,
                     const char *rest)
{
    g_autofree char *twin = g_strdup_printf("%s%.*s%s", prefix, (int)letters, start, rest);
    struct stat own, other;
    return !g_str_equal(twin, image) && stat(twin, &other) == 0 &&
           !(stat(image, &own) == 0 && ht_same_file(&own, &other));
}

/* `prefix` is the image's path up to its name. A.tfw is not that of a.tif if A.tif exists too. */
static char *find_file(const candidate *self, const char *image, const char *prefix)
{
    const char *usual = self->side.usual_name, *name = image + strlen(prefix);
    g_autofree char *upper = g_strdup(usual);
    for (char *letter = upper + self->kept; *letter; letter++)
        *letter = g_ascii_toupper(*letter);
    const char *spellings[] = {usual, upper, self->listed};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && spellings[i]; i++) {
        g_autofree char *path = g_strconcat(prefix, spellings[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !(self->kept <= strlen(name) &&
              has_twin(image, prefix, spellings[i], self->kept, name + self->kept)))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* A .tfw is that of both a.tif and a.tiff. */
static bool is_claimed_twice(const candidate *self, const char *image, const char *prefix)
{
    static const char *const endings[] = {".tif", ".tiff", ".TIF", ".TIFF"};
    if (!g_str_has_suffix(self->side.usual_name, ".tfw"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (has_twin(image, prefix, self->side.usual_name, self->kept, endings[i]))
            return true;
    return false;
}

static void clear_side(void *side)
{
    g_free(((ht_side *)side)->path);
    g_free(((ht_side *)side)->usual_name);
}

GArray *ht_sides_find(const char *image, bool only_older)
{
    const char *slash = strrchr(image, '/');
    g_autofree char *prefix = g_strndup(image, slash ? slash + 1 - image : 0);
    g_autoptr(GArray) all = list_candidates(image + strlen(prefix));
    bool is_complete = look_up(all, *prefix ? prefix : ".", only_older);
    GArray *found = g_array_new(FALSE, FALSE, sizeof(ht_side));
    g_array_set_clear_func(found, clear_side);
    for (guint i = 0; i < all->len; i++) {
        candidate *each = &g_array_index(all, candidate, i);
        each->side.path = each->listed || !is_complete ? find_file(each, image, prefix) : NULL;
        g_free(each->listed);
        if (!each->side.path || g_str_equal(each->side.path, image)) {
            clear_side(&each->side);
            continue;
        }
        each->side.exclusive &= !is_claimed_twice(each, image, prefix);
        g_array_append_val(found, each->side);
    }
    return found;
}
