/* Follows the main chain of directories first, and then each one's SubIFDs. A set of the offsets
 * that have been seen stops loops. */
#include "formats/tiff/container/walk.h"

enum { MANY_DIRECTORIES = 1 << 12 };

/* A sub-directory that is listed by a directory of the main chain. */
typedef struct child {
    guint parent;
    uint64_t offset;
} child;

typedef struct walk {
    ht_tiff_file *file;
    GArray *pages, *children;
    GHashTable *seen; /* offsets of directories */
    bool zeiss;
} walk;

/* These makers go past 4 GB with offsets of 32 bits, which then point to the wrong pixels. */
static bool check_maker(walk *walk, const ht_tiff_directory *first, GError **error)
{
    walk->zeiss = ht_tiff_directory_find(first, HT_TAG_ZEISS_LSM).count > 0;
    if (walk->file->bigtiff || walk->file->size <= UINT32_MAX ||
        !(walk->zeiss || ht_tiff_directory_find(first, HT_TAG_HAMAMATSU_NDPI).count > 0))
        return true;
    return ht_fail(error, HT_FAILED, "%s files past 4 GB cannot be read; convert it to OME-TIFF",
                   walk->zeiss ? "Zeiss LSM" : "Hamamatsu NDPI");
}

/* Returns false if the directory at `offset` is known already. */
static bool claim(walk *walk, uint64_t offset)
{
    return g_hash_table_add(walk->seen, g_memdup2(&offset, sizeof offset));
}

static bool visit(walk *walk, uint64_t offset, bool nested, ht_tiff_directory *directory,
                  GError **error)
{
    ht_tiff_page page = {
        .directory = offset, .number = (int)walk->pages->len + 1, .nested = nested};
    if (g_hash_table_size(walk->seen) > HT_TIFF_MAX_DIRECTORIES ||
        (page.number == MANY_DIRECTORIES &&
         ht_tiff_file_outnumbers(walk->file, HT_TIFF_MAX_DIRECTORIES)))
        return ht_fail(error, HT_FAILED, "the file is over the limit of 1,048,576 directories");
    if (!ht_tiff_directory_read(walk->file, offset, directory, error))
        return ht_fail_within(error, "directory %d", page.number);
    if (page.number == 1 && !check_maker(walk, directory, error))
        return false;
    ht_tiff_page_parse(walk->file, directory, walk->zeiss, &page);
    g_array_append_val(walk->pages, page);
    return true;
}

static void list_children(walk *walk, const ht_tiff_directory *parent)
{
    for (int i = 0; i < 1024 && walk->children->len < HT_TIFF_MAX_DIRECTORIES; i++) {
        child child = {walk->pages->len - 1,
                       ht_tiff_directory_integer(walk->file, parent, TIFFTAG_SUBIFD, i, 0)};
        if (child.offset == 0)
            return;
        g_array_append_val(walk->children, child);
    }
}

/* Sub-directories are seldom needed, and tools that do not know the tag leave it pointing nowhere,
 * so those that cannot be read are passed over. */
static void visit_chain(walk *walk, uint64_t offset)
{
    while (offset != 0) {
        g_auto(ht_tiff_directory) directory = {0};
        bool linked = visit(walk, offset, true, &directory, NULL) && directory.next != 0;
        offset = linked && claim(walk, directory.next) ? directory.next : 0;
    }
}

/* Sub-directories may be listed, chained, or both. Bio-Formats links them on to those of other
 * pages, and to the main chain, so a link counts only if it leads to a directory that no page
 * lists. */
static void insert_children(walk *walk)
{
    child *children = (child *)walk->children->data;
    for (guint i = 0; i < walk->children->len; i++)
        if (!claim(walk, children[i].offset))
            children[i].offset = 0;
    gsize count;
    g_autofree ht_tiff_page *chain = g_array_steal(walk->pages, &count);
    for (guint parent = 0, i = 0; parent < count; parent++) {
        chain[parent].number = (int)walk->pages->len + 1;
        g_array_append_val(walk->pages, chain[parent]);
        for (; i < walk->children->len && children[i].parent == parent; i++)
            visit_chain(walk, children[i].offset);
    }
}

static bool visit_main_chain(walk *walk, GError **error)
{
    for (uint64_t offset = walk->file->first_directory; offset != 0;) {
        g_auto(ht_tiff_directory) directory = {0};
        if (!claim(walk, offset))
            return ht_fail(error, HT_FAILED, "the file is damaged: its directories form a loop");
        if (!visit(walk, offset, false, &directory, error))
            return false;
        list_children(walk, &directory);
        offset = directory.next;
    }
    return true;
}

GArray *ht_tiff_pages_read(ht_tiff_file *file, GError **error)
{
    g_autoptr(GArray) pages = g_array_new(false, false, sizeof(ht_tiff_page));
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(child));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    walk walk = {.file = file, .pages = pages, .children = children, .seen = seen};
    if (!visit_main_chain(&walk, error))
        return NULL;
    if (children->len > 0)
        insert_children(&walk);
    return g_steal_pointer(&pages);
}
