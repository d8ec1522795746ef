/* libtiff writes through one handle, from one thread, so a file written with it is as slow as one
 * core. Here each thread encodes its own blocks and writes them with pwrite. The directories are
 * written at the end, into room that was left for them at the start. libtiff serves only as a
 * codec.
 *
 *   storage, convention, compression, blocks  choose how each image is stored
 *   layout                                    numbers the pages and the blocks
 *   sinks, cells                              gather regions into blocks, and feed the pyramid
 *   encoder                                   packs, predicts and compresses a block
 *   store                                     puts blocks into the file
 *   directories                               writes the tags, with the metadata from carry/
 *
 * This file calls them in order, and looks after the files. */
#include "formats/tiff/write/writer.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/type.h"
#include "formats/tiff/carry/assembled.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/table.h"
#include "formats/tiff/write/directories.h"
#include "formats/tiff/write/sinks.h"
#include "io/atomic_file.h"
#include "io/temp_file.h"

enum { PAGE_BYTES = 4096, WORTH_ALIGNING_BYTES = 1 << 20 };

typedef struct ht_tiff_writer {
    ht_writer base;
    ht_write_request request;
    GPtrArray *memory; /* of the request's adapted targets */
    ht_tiff_layout layout;
    ht_tiff_store store;
    ht_tiff_sinks *sinks;
    ht_atomic_file *file;
    int spool; /* the store's spool, or -1 */
} ht_tiff_writer;

static bool is_cog(const ht_tiff_writer *writer)
{
    return writer->request.options->pyramid == HT_PYRAMID_COG;
}

/* If tiles start on a page of memory, no two threads write to the same page. */
static void place_data(ht_tiff_layout *layout)
{
    int64_t alignment = layout->fixed_bytes >= WORTH_ALIGNING_BYTES ? PAGE_BYTES : 16;
    layout->data_start = ht_round_up(ht_tiff_directories_bytes(layout), alignment);
}

/* ImageJ reads no BigTIFF. It finds uncompressed planes from the first directory alone. */
static bool suits_one_directory(const ht_tiff_layout *layout)
{
    const ht_tiff_storage *storage = &layout->images->storage;
    return storage->kind == HT_TIFF_IMAGEJ && storage->compression == COMPRESSION_NONE &&
           !storage->tiled && !storage->planar &&
           layout->fixed_bytes / layout->page_count < INT32_MAX && layout->page_count > 1;
}

static bool choose_addressing(ht_tiff_layout *layout, GError **error)
{
    ht_bigtiff wanted = layout->request->options->bigtiff;
    layout->big = wanted == HT_BIGTIFF_YES;
    place_data(layout);
    if (layout->big || layout->data_start + layout->most_bytes <= UINT32_MAX)
        return true;
    layout->one_directory = suits_one_directory(layout);
    layout->big = wanted == HT_BIGTIFF_AUTO && !layout->one_directory;
    if (layout->big || layout->one_directory) {
        place_data(layout);
        return true;
    }
    if (layout->data_start + layout->least_bytes <= UINT32_MAX)
        return true;
    g_autofree char *size = g_format_size(layout->data_start + layout->least_bytes);
    return ht_fail(error, HT_REFUSED,
                   "bigtiff = no stops at 4 GB, and the output takes %s; remove it, or compress",
                   size);
}

ht_writer *ht_tiff_create(const ht_write_request *request, GError **error)
{
    ht_tiff_writer *writer = g_new(ht_tiff_writer, 1);
    *writer = (ht_tiff_writer){.base = {&ht_tiff_format},
                               .request = *request,
                               .memory = g_ptr_array_new_with_free_func(g_free),
                               .spool = -1};
    const ht_target *adapted =
        ht_tiff_adapt_targets(request->targets, request->target_count, writer->memory);
    writer->request.targets = ht_tiff_adapt_assembled(request, adapted, writer->memory);
    if (!ht_tiff_layout_init(&writer->layout, &writer->request, error) ||
        !choose_addressing(&writer->layout, error)) {
        ht_tiff_free(&writer->base);
        return NULL;
    }
    writer->sinks = ht_tiff_sinks_new(&writer->layout, &writer->store);
    return &writer->base;
}

void ht_tiff_free(ht_writer *base)
{
    ht_tiff_writer *writer = (ht_tiff_writer *)base;
    if (writer->spool >= 0)
        close(writer->spool);
    ht_tiff_store_clear(&writer->store);
    ht_atomic_file_free(writer->file);
    ht_tiff_sinks_free(writer->sinks);
    ht_tiff_layout_clear(&writer->layout);
    g_ptr_array_unref(writer->memory);
    g_free(writer);
}

const ht_sink *ht_tiff_sink(const ht_writer *base, int64_t image, bool mask)
{
    return ht_tiff_sinks_get(((const ht_tiff_writer *)base)->sinks, image, mask);
}

int ht_tiff_depth(const ht_writer *base, int64_t image)
{
    return ((const ht_tiff_writer *)base)->layout.images[image].storage.bits;
}

json_t *ht_tiff_explain(const ht_writer *base)
{
    const ht_tiff_writer *writer = (const ht_tiff_writer *)base;
    static const char *const pyramids[] = {"none", "cog", "subifd"};
    const ht_tiff_layout *layout = &writer->layout;
    const ht_tiff_storage *storage = &layout->images->storage;
    json_int_t bytes = layout->data_start + layout->most_bytes * (is_cog(writer) ? 2 : 1);
    json_t *report = json_pack("{ss s[II] sb}", "layout", storage->tiled ? "tiles" : "strips",
                               "block", (json_int_t)storage->block_width,
                               (json_int_t)storage->block_height, "planar", storage->planar);
    json_object_set_new(report, "type", json_string(ht_facts(storage->type)->name));
    json_object_set_new(report, "bits", json_integer(storage->bits));
    json_object_set_new(report, "compression", json_string(ht_compression_name(storage->scheme)));
    json_object_set_new(report, "predictor", json_integer(storage->predictor));
    json_object_set_new(report, "pyramid", json_string(pyramids[writer->request.options->pyramid]));
    json_object_set_new(report, "levels", json_integer(layout->images->levels));
    json_object_set_new(report, "pages", json_integer(layout->page_count));
    json_object_set_new(report, "bigtiff", json_boolean(layout->big));
    json_object_set_new(report, "bytes", json_integer(bytes));
    return report;
}

static bool check_room(int fd, int64_t bytes, GError **error)
{
    struct statvfs disk;
    /* A file system that has no fixed size reports no blocks. */
    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0)
        return true;
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
    if ((uint64_t)bytes <= room)
        return true;
    g_autofree char *needed = g_format_size(bytes), *left = g_format_size(room);
    return ht_fail(error, HT_FAILED,
                   "it takes %s and the disk has %s free; free some space, or set a compression",
                   needed, left);
}

static bool open_files(ht_tiff_writer *writer, GError **error)
{
    const ht_write_request *request = &writer->request;
    const ht_tiff_layout *layout = &writer->layout;
    writer->file = ht_atomic_file_share(request->comm, request->path, request->overwrite, error);
    if (!writer->file)
        return false;
    int fd = ht_atomic_file_fd(writer->file);
    int copies = is_cog(writer) && !request->tmp_dir ? 2 : 1;
    if (!check_room(fd, layout->data_start + copies * layout->least_bytes, error))
        return false;
    if (is_cog(writer) || (request->comm && layout->most_bytes > layout->fixed_bytes)) {
        g_autofree char *beside = g_path_get_dirname(request->path);
        int64_t portion =
            ht_shared_portion(request->comm, layout->least_bytes - layout->fixed_bytes);
        writer->spool = ht_temp_file_open(request->tmp_dir ? request->tmp_dir : beside, error);
        if (writer->spool < 0 || !check_room(writer->spool, portion, error))
            return ht_fail_within(error, "its temporary file, which the `tmp_dir` option can move");
    }
    /* The ranks wait here, so that none takes up room on the disk before all have measured it. */
    return ht_shared_agree(request->comm, "layout", layout->data_start + layout->most_bytes,
                           error) &&
           ht_tiff_store_open(&writer->store, layout, writer->file, writer->spool, error);
}

static void warn_of_lost_rpcs(const ht_write_request *request)
{
    bool lost = false;
    for (int64_t i = 0; i < request->target_count; i++)
        lost |= ht_tiff_loses_rpcs(&request->targets[i]);
    if (lost)
        ht_say(request->log, HT_WARNING,
               "%s: RPCs cannot follow this rotation and were left out; orthorectify first",
               request->path);
}

static bool merge_validity(ht_tiff_layout *layout, GError **error)
{
    g_autofree int64_t *invalid = g_new(int64_t, layout->image_count);
    for (int64_t i = 0; i < layout->image_count; i++)
        invalid[i] = layout->images[i].has_invalid;
    if (!ht_shared_sum(layout->request->comm, invalid, layout->image_count, error))
        return false;
    for (int64_t i = 0; i < layout->image_count; i++)
        layout->images[i].has_invalid = invalid[i] > 0;
    return true;
}

static bool complete_file(ht_tiff_writer *writer, GError **error)
{
    ht_comm *comm = writer->request.comm;
    bool sync = writer->request.sync;
    if (!ht_tiff_sinks_finish(writer->sinks, error) ||
        !ht_tiff_store_flush(&writer->store, error) ||
        !ht_preallocation_finish(g_steal_pointer(&writer->store.preallocation), error) ||
        !merge_validity(&writer->layout, error))
        return false;
    writer->layout.swept = true;
    int fd = ht_atomic_file_fd(writer->file);
    if ((writer->spool >= 0 && !ht_tiff_store_unspool(&writer->store, error)) ||
        !ht_file_exchange(comm, fd, error) ||
        (ht_shared_is_root(comm) && !ht_tiff_write_directories(&writer->store, fd, error)) ||
        !ht_atomic_file_settle(writer->file, sync, error))
        return false;
    if (ht_shared_is_root(comm))
        warn_of_lost_rpcs(&writer->request);
    return true;
}

static bool name_the_file(const ht_tiff_writer *writer, GError **error)
{
    return ht_fail_within(error, "cannot write %s", writer->request.path);
}

bool ht_tiff_begin(ht_writer *base, GError **error)
{
    ht_tiff_writer *writer = (ht_tiff_writer *)base;
    return open_files(writer, error) || name_the_file(writer, error);
}

bool ht_tiff_finish(ht_writer *base, GError **error)
{
    ht_tiff_writer *writer = (ht_tiff_writer *)base;
    return complete_file(writer, error) || name_the_file(writer, error);
}

bool ht_tiff_commit(ht_writer *base, GError **error)
{
    ht_tiff_writer *writer = (ht_tiff_writer *)base;
    return ht_atomic_file_publish(writer->file, writer->request.sync, error) ||
           name_the_file(writer, error);
}
