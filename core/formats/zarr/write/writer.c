/* The chunks are written while the sweep runs. The metadata follows at the end, since it states the
 * range of each channel and the size of all shards. That size later tells whether the store is
 * whole: to a reader, a shard that is lost looks like one that holds only the fill value. */
#include "formats/zarr/write/writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/zarr/node.h"
#include "formats/zarr/store.h"
#include "formats/zarr/table.h"
#include "formats/zarr/write/metadata.h"
#include "io/unflushed.h"
#include "io/url.h"

enum { METADATA_BYTES = 4096 }; /* about, of each array and of the group */

typedef struct ht_zarr_writer {
    ht_writer base;
    ht_write_request request;
    ht_zarr_layout layout;
    ht_zarr_sinks sinks;
    ht_zarr_folder *folder;
} ht_zarr_writer;

ht_demand ht_zarr_demand(const ht_location *location G_GNUC_UNUSED)
{
    return (ht_demand){.upright = true};
}

ht_writer *ht_zarr_create(const ht_write_request *request, GError **error)
{
    g_autofree ht_zarr_writer *self = g_new0(ht_zarr_writer, 1);
    self->base.format = &ht_zarr_format;
    self->request = *request;
    if (!ht_zarr_layout_init(&self->layout, &self->request, error))
        return NULL;
    ht_zarr_sinks_init(&self->sinks, &self->layout);
    return (ht_writer *)g_steal_pointer(&self);
}

void ht_zarr_free_writer(ht_writer *base)
{
    ht_zarr_writer *self = (ht_zarr_writer *)base;
    ht_zarr_sinks_clear(&self->sinks);
    g_clear_pointer(&self->folder, ht_zarr_folder_free);
    g_free(self);
}

const ht_sink *ht_zarr_sink(const ht_writer *base, int64_t image G_GNUC_UNUSED, bool mask)
{
    const ht_zarr_sinks *sinks = &((const ht_zarr_writer *)base)->sinks;
    return mask ? &sinks->mask : &sinks->pixels;
}

static double most_bytes(const ht_zarr_level *level)
{
    double chunks = 1, shards = 1;
    for (int axis = 0; axis < HT_AXES; axis++) {
        chunks *= (double)ht_zarr_chunks_along(level, axis);
        shards *= (double)ht_ceil_div(ht_zarr_chunks_along(level, axis), level->per_shard[axis]);
    }
    return chunks * (double)ht_block_bound(&level->form) +
           shards * (double)ht_zarr_index_bytes(level) + METADATA_BYTES;
}

json_t *ht_zarr_explain(const ht_writer *base)
{
    const ht_zarr_layout *layout = &((const ht_zarr_writer *)base)->layout;
    const ht_zarr_level *level = layout->levels;
    const ht_block_form *form = &level->form;
    double bytes = METADATA_BYTES;
    json_t *shard = json_array();
    for (int number = 0; number < layout->level_count; number++)
        bytes += most_bytes(&layout->levels[number]);
    for (int axis = HT_X; axis <= HT_T; axis++)
        json_array_append_new(shard, json_integer(level->chunk[axis] * level->per_shard[axis]));
    return json_pack("{ss s[II] so sb ss si ss si sI}", "layout", "shards", "block",
                     (json_int_t)form->width, (json_int_t)form->height, "shard", shard, "planar",
                     true, "type", ht_facts(form->type)->name, "bits", form->bits, "compression",
                     ht_compression_name(form->compression), "levels", layout->level_count, "bytes",
                     (json_int_t)MIN(bytes, 0x1p62));
}

static bool name_the_store(const ht_zarr_writer *self, GError **error)
{
    return ht_fail_within(error, "cannot write %s", self->request.path);
}

static void warn_of_losses(const ht_write_request *request)
{
    const ht_image *image = &request->targets->image;
    if (ht_image_is_placed(image))
        ht_say(request->log, HT_WARNING,
               "%s: an OME-Zarr has no georeferencing; a .tif would keep it", request->path);
    if (image->foreign_profile)
        ht_say(request->log, HT_WARNING,
               "%s: an OME-Zarr has no colour profile; a .tif would keep it", request->path);
}

bool ht_zarr_begin(ht_writer *base, GError **error)
{
    ht_zarr_writer *self = (ht_zarr_writer *)base;
    const ht_write_request *request = &self->request;
    self->folder = ht_zarr_folder_open(request->path, request->overwrite, request->sync, error);
    if (!self->folder)
        return name_the_store(self, error);
    ht_zarr_sinks_start(&self->sinks, self->folder);
    warn_of_losses(request);
    return true;
}

/* Takes over `metadata`, which is NULL if it had a number that is not finite. */
static bool write_json(const ht_zarr_writer *self, const char *name, json_t *metadata,
                       GError **error)
{
    char *text = json_dumps(metadata, JSON_INDENT(2));
    bool done = text ? ht_zarr_folder_write(self->folder, name,
                                            (ht_bytes){(uint8_t *)text, (int64_t)strlen(text)}, 0,
                                            true, error)
                     : ht_fail(error, HT_FAILED, "its metadata cannot be written as JSON");
    free(text);
    json_decref(metadata);
    return done || name_the_store(self, error);
}

bool ht_zarr_finish(ht_writer *base, GError **error)
{
    const ht_zarr_writer *self = (const ht_zarr_writer *)base;
    const ht_zarr_layout *layout = &self->layout;
    if (self->sinks.missing)
        return ht_fail(error, HT_FAILED, "cannot write %s: some of its samples were never computed",
                       self->request.path);
    for (int number = 0; number < layout->level_count; number++) {
        g_autofree char *name = g_strdup_printf("%d/zarr.json", number);
        if (!write_json(self, name, ht_zarr_array_metadata(layout, &layout->levels[number]), error))
            return false;
    }
    return write_json(self, "zarr.json", ht_zarr_group_metadata(&self->sinks), error);
}

bool ht_zarr_commit(ht_writer *base, GError **error)
{
    ht_zarr_writer *self = (ht_zarr_writer *)base;
    return ht_zarr_folder_publish(self->folder, self->request.log, error) ||
           name_the_store(self, error);
}

/* ---- Earlier outputs ---- */

static bool count_shard(const char *path, const struct stat *status, void *bytes)
{
    if (S_ISDIR(status->st_mode))
        return true;
    *(int64_t *)bytes += status->st_size;
    return ht_unflushed_secure(path);
}

/* Other folders in the store, such as labels that were added later, do not count. */
static bool is_whole(const ht_zarr_node *group, const json_t *own)
{
    const json_t *multiscale = json_array_get(json_object_get(group->ome, "multiscales"), 0);
    g_autofree char *header = g_strconcat(group->path, "/zarr.json", NULL);
    int64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(multiscale, "datasets")); i++) {
        g_autofree char *array = g_strdup_printf("%s/%zu/zarr.json", group->path, i);
        g_autofree char *shards = g_strdup_printf("%s/%zu/c", group->path, i);
        if (!g_file_test(array, G_FILE_TEST_IS_REGULAR) || !ht_unflushed_secure(array) ||
            !ht_zarr_walk(shards, true, count_shard, &bytes))
            return false;
    }
    return (double)bytes == json_number_value(json_object_get(own, "shard_bytes")) &&
           ht_unflushed_secure(header);
}

char *ht_zarr_provenance(const char *path, bool *whole)
{
    g_auto(ht_zarr_node) group = {0};
    if (ht_path_is_url(path) || !ht_zarr_node_open(&group, path, NULL))
        return NULL;
    const json_t *own = json_object_get(group.attributes, HT_ZARR_OWN_ATTRIBUTE);
    const char *text = ht_zarr_text(own, "pipeline");
    *whole = text && is_whole(&group, own);
    return g_strdup(text);
}
