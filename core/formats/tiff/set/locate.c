/* Only one file's XML is parsed, however many hold a copy. Of every other file just the UUID is
 * read, which tells a member from a file of the same name that another recording has left. */
#include "formats/tiff/set/locate.h"

#include <string.h>

#include "formats/tiff/meta/descriptions.h"
#include "formats/tiff/set/search.h"
#include "io/identity.h"
#include "io/url.h"

void ht_ome_located_clear(ht_ome_located *located)
{
    ht_ome_files_clear(&located->files);
    g_clear_pointer(&located->document, xmlFreeDoc);
    g_clear_pointer(&located->holder, g_free);
    g_clear_pointer(&located->text, g_free);
}

static bool refuse_url(GError **error)
{
    return ht_fail(error, HT_FAILED,
                   "an OME-TIFF of several files cannot be read from a server; download them all, "
                   "or " HT_OME_READ_ALONE);
}

/* ---- The XML ---- */

/* Returns the root, or NULL if the text is not OME-XML. */
static const xmlNode *parse(ht_ome_located *self, const char *text)
{
    xmlFreeDoc(self->document);
    self->document = ht_xml_parse(text);
    const xmlNode *root = self->document ? xmlDocGetRootElement(self->document) : NULL;
    return ht_xml_is_element(root, "OME") ? root : NULL;
}

static bool read_holder(ht_ome_located *self, GError **error)
{
    if (!(self->text = ht_ome_read_text(self->holder, error)))
        return false;
    const xmlNode *root = parse(self, self->text);
    if (!root)
        return ht_fail(error, HT_FAILED, "its OME-XML is missing, truncated or damaged");
    self->files = ht_ome_list_files(root);
    bool is_companion = ht_ome_is_companion(self->holder);
    if (self->files.list->len == 0 ||
        (is_companion && g_hash_table_contains(self->files.by_name, "")))
        return ht_fail(error, HT_FAILED,
                       "its OME-XML does not say which TIFF files hold the pixels");
    return true;
}

static bool follow_pointer(ht_ome_located *self, const char *path, const xmlNode *pointer,
                           GError **error)
{
    if (ht_path_is_url(path))
        return refuse_url(error);
    const char *name = ht_xml_get(pointer, "MetadataFile"), *uuid = ht_xml_get(pointer, "UUID");
    g_auto(ht_ome_search) search = {.from = path};
    g_autofree char *named = ht_ome_search_name(&search, name);
    search.xml_only = ht_ome_is_companion(named);
    bool exists = g_file_test(named, G_FILE_TEST_IS_REGULAR);
    ht_ome_head head = exists ? ht_ome_read_head(named) : (ht_ome_head){0};
    bool in_doubt = !exists || (*head.uuid && strcmp(head.uuid, uuid) != 0);
    const char *renamed = in_doubt ? ht_ome_search_uuid(&search, uuid) : NULL;
    if (!exists && !renamed)
        return ht_fail(
            error, HT_FAILED,
            "%s, which describes its OME-TIFF set, is missing; put it back, or " HT_OME_READ_ALONE,
            named);
    self->holder = g_strdup(renamed ? renamed : named);
    return read_holder(self, error) || ht_fail_within(error, "%s", self->holder);
}

/* ---- The members ---- */

typedef struct finder {
    ht_ome_located *set;
    ht_ome_search search;
    const char *path;  /* of the file that the user named */
    const char *uuid;  /* its UUID, or "" */
    GHashTable *uses;  /* how many files the XML lists under each UUID */
    GHashTable *taken; /* the paths that have been given to files */
    /* Whether a file has had the UUID that is listed for it, and the first that has had another. */
    bool any_match;
    const char *stranger;
} finder;

static int count_uses(const finder *self, const char *uuid)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->uses, uuid));
}

/* A script may put the very same XML in every file, so that they all have the UUID of the set. */
static bool can_be(const finder *self, const ht_ome_file *file, const ht_ome_head *head)
{
    const char *of_set = ht_xml_get(xmlDocGetRootElement(self->set->document), "UUID");
    return !*head->uuid || !*file->uuid || strcmp(head->uuid, file->uuid) == 0 ||
           (strcmp(head->uuid, of_set) == 0 && count_uses(self, of_set) == 0);
}

static bool refuse_stranger(const char *path, GError **error)
{
    return ht_fail(error, HT_FAILED,
                   "%s is not the file that its OME-TIFF set has under that name, since the UUID "
                   "differs; put back the right one, or " HT_OME_READ_ALONE,
                   path);
}

static char *find_member(finder *self, const ht_ome_file *file, GError **error)
{
    if (!*file->name && !*file->uuid)
        return g_strdup(self->set->holder);
    bool identifies = *file->uuid && count_uses(self, file->uuid) == 1;
    if (identifies && strcmp(file->uuid, self->uuid) == 0) {
        self->any_match = true;
        return g_strdup(self->path);
    }
    if (ht_path_is_url(self->path)) {
        refuse_url(error);
        return NULL;
    }
    g_autofree char *named = ht_ome_search_name(&self->search, file->name);
    bool exists =
        g_file_test(named, G_FILE_TEST_IS_REGULAR) && !g_hash_table_contains(self->taken, named);
    ht_ome_head head = exists ? ht_ome_read_head(named) : (ht_ome_head){0};
    self->any_match |= *head.uuid && strcmp(head.uuid, file->uuid) == 0;
    if (exists && can_be(self, file, &head))
        return g_steal_pointer(&named);
    const char *renamed = identifies ? ht_ome_search_uuid(&self->search, file->uuid) : NULL;
    if (renamed)
        return g_strdup(renamed);
    /* A companion that was written later, for files that each stood alone, makes up all their
     * UUIDs. */
    if (exists && ht_ome_is_companion(self->set->holder) && !head.binary_only &&
        count_uses(self, head.uuid) == 0) {
        self->stranger = self->stranger ? self->stranger : named;
        return g_steal_pointer(&named);
    }
    if (exists)
        refuse_stranger(named, error);
    else
        ht_fail(error, HT_FAILED,
                "%s%s is missing from its OME-TIFF set; put it back, or " HT_OME_READ_ALONE,
                *file->name ? "" : "the file with the UUID ", *file->name ? named : file->uuid);
    return NULL;
}

/* It goes on after a failure, so that a batch counts even a broken set once. */
static bool find_members(ht_ome_located *set, const char *path, const char *uuid, GError **error)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    finder self = {set, {.from = set->holder}, path, uuid, uses, .taken = taken};
    const GPtrArray *list = set->files.list;
    for (guint i = 0; i < list->len; i++) {
        const char *own = ((const ht_ome_file *)list->pdata[i])->uuid;
        g_hash_table_insert(uses, (char *)own, GINT_TO_POINTER(count_uses(&self, own) + 1));
    }
    bool all = true;
    for (guint i = 0; i < list->len; i++) {
        ht_ome_file *file = list->pdata[i];
        file->path = find_member(&self, file, all ? error : NULL);
        if (!file->path)
            all = false;
        else if (*file->name)
            g_hash_table_add(taken, file->path);
    }
    ht_ome_search_clear(&self.search);
    return all && (!self.stranger || !self.any_match || refuse_stranger(self.stranger, error));
}

/* ---- Whether the file is one of a set ---- */

typedef struct census {
    int64_t own, others; /* the listed files that are the named one, and that are other ones */
    bool has_part;       /* as in ht_ome_file, of the named one */
} census;

static bool is_same(const char *one, const char *other)
{
    struct stat first, second;
    return strcmp(one, other) == 0 ||
           (stat(one, &first) == 0 && stat(other, &second) == 0 && ht_same_file(&first, &second));
}

static census count_files(const ht_ome_located *self, const char *path)
{
    census counted = {0};
    for (guint i = 0; i < self->files.list->len; i++) {
        const ht_ome_file *file = self->files.list->pdata[i];
        bool is_own = file->path && is_same(file->path, path);
        counted.own += is_own;
        counted.others += file->path && !is_own;
        counted.has_part |= is_own && file->has_part;
    }
    return counted;
}

/* A file that has the XML is read by itself in two cases, though that names other files. One is a
 * file with whole images that was copied away from all the rest, such as one position of a stage.
 * The other is a file that is not on the list, because a program copied the XML into its result. */
static bool locate_from_own(ht_ome_located *self, const char *path, const xmlNode *root,
                            GError **error)
{
    self->holder = g_strdup(path);
    self->files = ht_ome_list_files(root);
    if (self->files.list->len < 2)
        return true;
    g_autoptr(GError) fault = NULL;
    bool all = find_members(self, path, ht_xml_get(root, "UUID"), &fault);
    census counted = count_files(self, path);
    self->is_set = all ? counted.own > 0 && counted.others > 0
                       : counted.own == 0 || counted.others > 0 || counted.has_part;
    if (all || !self->is_set)
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool ht_ome_locate(const char *path, const char *description, ht_ome_located *located,
                   GError **error)
{
    if (!description) {
        located->is_set = true;
        located->holder = g_strdup(path);
        return ht_path_is_url(path)
                   ? refuse_url(error)
                   : read_holder(located, error) && find_members(located, path, "", error);
    }
    bool likely = ht_tiff_is_ome(description) && ht_ome_may_be_set(description);
    const xmlNode *root = likely ? parse(located, description) : NULL;
    if (!root)
        return true;
    const xmlNode *pointer = ht_xml_child(root->children, "BinaryOnly");
    if (!pointer)
        return locate_from_own(located, path, root, error);
    located->is_set = true;
    g_autofree char *uuid = g_strdup(ht_xml_get(root, "UUID"));
    if (!follow_pointer(located, path, pointer, error) || !find_members(located, path, uuid, error))
        return false;
    located->is_set = count_files(located, path).own > 0;
    return located->is_set || ht_fail(error, HT_FAILED,
                                      "it points to %s, which does not list it; put back the right "
                                      "one, or " HT_OME_READ_ALONE,
                                      located->holder);
}

/* ---- The hooks ---- */

bool ht_tiff_claims(const char *path)
{
    return ht_ome_is_companion(path);
}

void ht_tiff_companions(const char *path, GPtrArray *paths)
{
    bool is_companion = ht_ome_is_companion(path);
    if (ht_path_is_url(path) || (!is_companion && !ht_ome_read_head(path).is_ome))
        return;
    g_autofree char *description = is_companion ? NULL : ht_ome_read_text(path, NULL);
    g_auto(ht_ome_located) set = {0};
    if (is_companion || description)
        ht_ome_locate(path, description, &set, NULL);
    if (!set.is_set || !set.holder)
        return;
    if (!is_same(set.holder, path))
        g_ptr_array_add(paths, g_strdup(set.holder));
    for (guint i = 0; set.files.list && i < set.files.list->len; i++) {
        const char *member = ((const ht_ome_file *)set.files.list->pdata[i])->path;
        if (member && strcmp(member, set.holder) != 0 && !is_same(member, path))
            g_ptr_array_add(paths, g_strdup(member));
    }
}
