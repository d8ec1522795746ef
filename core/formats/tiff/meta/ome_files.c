/* Lists the files that OME-XML names; the functions are declared in ome.h. Files are told apart by
 * name where they have one, since scripts that write the XML often make up the UUIDs. */
#include <string.h>

#include "formats/tiff/meta/ome.h"

/* In one file's XML, either no TiffData has a UUID element, or each has the very same one. */
bool ht_ome_may_be_set(const char *text)
{
    const char *first = NULL;
    int64_t runs = 0, named = 0;
    for (const char *tag = strchr(text, '<'); tag; tag = strchr(tag + 1, '<')) {
        const char *name = tag + 1 + strcspn(tag + 1, ":<> \t\r\n");
        name = *name == ':' && tag[1] != '/' ? name + 1 : tag + 1;
        if (g_str_has_prefix(name, "BinaryOnly"))
            return true;
        runs += g_str_has_prefix(name, "TiffData");
        if (!g_str_has_prefix(name, "UUID"))
            continue;
        named++;
        first = first ? first : name;
        if (strncmp(first, name, strcspn(name, "<") + 1) != 0)
            return true;
    }
    return named > 0 && named != runs;
}

static ht_ome_file named_by(const xmlNode *data)
{
    const xmlNode *uuid = ht_xml_child(data->children, "UUID");
    return (ht_ome_file){.name = uuid ? ht_xml_get(uuid, "FileName") : "",
                         .uuid = uuid ? ht_xml_text(uuid) : ""};
}

static char *key_of(ht_ome_file file)
{
    return (char *)(*file.name ? file.name : file.uuid);
}

ht_ome_file *ht_ome_file_of(const ht_ome_files *files, const xmlNode *data)
{
    return g_hash_table_lookup(files->by_name, key_of(named_by(data)));
}

static void free_file(void *file)
{
    g_free((char *)((ht_ome_file *)file)->uuid);
    g_free(((ht_ome_file *)file)->path);
    g_free(file);
}

static void add_files(ht_ome_files *files, const xmlNode *pixels)
{
    ht_ome_file *first = NULL;
    HT_FOR_EACH_CHILD(data, pixels, "TiffData")
    {
        ht_ome_file *file = ht_ome_file_of(files, data);
        if (!file) {
            file = g_new(ht_ome_file, 1);
            *file = named_by(data);
            g_ptr_array_add(files->list, file);
            g_hash_table_insert(files->by_name, key_of(*file), file);
            /* Programs that indent XML put white space around the text. */
            file->uuid = g_strstrip(g_strdup(file->uuid));
        }
        first = first ? first : file;
        if (file != first)
            file->has_part = first->has_part = true;
    }
}

ht_ome_files ht_ome_list_files(const xmlNode *root)
{
    ht_ome_files files = {g_ptr_array_new_with_free_func(free_file),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    HT_FOR_EACH_CHILD(image, root, "Image")
    HT_FOR_EACH_CHILD(pixels, image, "Pixels")
    add_files(&files, pixels);
    return files;
}

void ht_ome_files_clear(ht_ome_files *files)
{
    g_clear_pointer(&files->list, g_ptr_array_unref);
    g_clear_pointer(&files->by_name, g_hash_table_unref);
}
