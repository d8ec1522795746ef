/* libtiff writes through one handle, from one thread, so a file written with it is as slow as one
 * core's codec or one core's copying. Here each caller encodes its own blocks and writes them with
 * pwrite, and the directories are serialised at the end, into room left for them at the start.
 * libtiff serves only as a codec. */
#include "formats/tiff/writer.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/type.h"
#include "formats/tiff/table.h"
#include "formats/tiff/write_metadata.h"
#include "formats/tiff/write_pages.h"
#include "formats/tiff/write_sink.h"
#include "io/atomic_file.h"
#include "io/temp_file.h"

enum { PAGE_BYTES = 4096, WORTH_ALIGNING_BYTES = 1 << 20 };

struct ht_tiff_writer {
    ht_writer base;
    ht_write_request request;
    ht_write_layout layout;
    ht_write_store store;
    ht_write_sinks *sinks;
    ht_atomic_file *draft;
    int spill; /* the store's spool, or -1 */
};

static bool is_cog(const ht_tiff_writer *writer)
{
    return writer->request.options->pyramid == HT_PYRAMID_COG;
}

/* Tiles that start on a page of memory are written without sharing one between threads. */
static void place_data(ht_write_layout *layout)
{
    int64_t alignment = layout->fixed_bytes >= WORTH_ALIGNING_BYTES ? PAGE_BYTES : 16;
    layout->data_start = ht_round_up(ht_write_pages_bytes(layout), alignment);
}

/* ImageJ reads no BigTIFF. It finds uncompressed planes from the first directory alone. */
static bool suits_one_directory(const ht_write_layout *layout)
{
    const ht_write_format *format = &layout->images->format;
    return format->kind == HT_TIFF_IMAGEJ && format->compression == COMPRESSION_NONE &&
           !format->tiled && !format->planar &&
           layout->fixed_bytes / layout->page_count < INT32_MAX && layout->page_count > 1;
}

static bool choose_addressing(ht_write_layout *layout, GError **error)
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

ht_tiff_writer *ht_tiff_writer_new(const ht_write_request *request, GError **error)
{
    g_autoptr(ht_tiff_writer) writer = g_new0(ht_tiff_writer, 1);
    writer->base.format = &ht_tiff_format;
    writer->request = *request;
    writer->spill = -1;
    if (!ht_write_layout_init(&writer->layout, &writer->request, error) ||
        !choose_addressing(&writer->layout, error))
        return NULL;
    writer->sinks = ht_write_sinks_new(&writer->layout, &writer->store);
    return g_steal_pointer(&writer);
}

void ht_tiff_writer_free(ht_tiff_writer *writer)
{
    if (!writer)
        return;
    if (writer->spill >= 0)
        close(writer->spill);
    ht_write_store_clear(&writer->store);
    ht_atomic_file_free(writer->draft);
    ht_write_sinks_free(writer->sinks);
    ht_write_layout_clear(&writer->layout);
    g_free(writer);
}

const ht_sink *ht_tiff_writer_pixels(const ht_tiff_writer *writer, int64_t target)
{
    return ht_write_sinks_get(writer->sinks, target, false);
}

const ht_sink *ht_tiff_writer_mask(const ht_tiff_writer *writer, int64_t target)
{
    return ht_write_sinks_get(writer->sinks, target, true);
}

int ht_tiff_writer_depth(const ht_tiff_writer *writer, int64_t target)
{
    return writer->layout.images[target].format.bits;
}

json_t *ht_tiff_writer_report(const ht_tiff_writer *writer)
{
    static const char *const pyramids[] = {"none", "cog", "subifd"};
    const ht_write_layout *layout = &writer->layout;
    const ht_write_format *format = &layout->images->format;
    json_int_t bytes = layout->data_start + layout->most_bytes * (is_cog(writer) ? 2 : 1);
    json_t *report = json_pack("{ss s[II] sb}", "layout", format->tiled ? "tiles" : "strips",
                               "block", (json_int_t)format->block_width,
                               (json_int_t)format->block_height, "planar", format->planar);
    json_object_set_new(report, "type", json_string(ht_facts(format->type)->name));
    json_object_set_new(report, "bits", json_integer(format->bits));
    json_object_set_new(report, "compression", json_string(ht_write_compression_name(format)));
    json_object_set_new(report, "predictor", json_integer(format->predictor));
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
    const ht_write_layout *layout = &writer->layout;
    writer->draft = ht_atomic_file_share(request->comm, request->path, request->overwrite, error);
    if (!writer->draft)
        return false;
    int fd = ht_atomic_file_fd(writer->draft);
    int copies = is_cog(writer) && !request->tmp_dir ? 2 : 1;
    if (!check_room(fd, layout->data_start + copies * layout->least_bytes, error))
        return false;
    if (is_cog(writer) || (request->comm && layout->most_bytes > layout->fixed_bytes)) {
        g_autofree char *beside = g_path_get_dirname(request->path);
        int64_t share = ht_shared_portion(request->comm, layout->least_bytes - layout->fixed_bytes);
        writer->spill = ht_temp_file_open(request->tmp_dir ? request->tmp_dir : beside, error);
        if (writer->spill < 0 || !check_room(writer->spill, share, error))
            return ht_fail_within(error, "its temporary file, which the `tmp_dir` option can move");
    }
    /* No rank takes up room before all have measured it. */
    return ht_shared_agree(request->comm, "layout", layout->data_start + layout->most_bytes,
                           error) &&
           ht_write_store_open(&writer->store, layout, fd, writer->spill, error);
}

static void warn_of_lost_rpcs(const ht_write_request *request)
{
    bool lost = false;
    for (int64_t i = 0; i < request->target_count; i++)
        lost |= ht_write_loses_rpcs(&request->targets[i]);
    if (lost)
        ht_say(request->log, HT_WARNING,
               "%s: RPCs cannot follow this rotation and were left out; orthorectify first",
               request->path);
}

static bool merge_validity(ht_write_layout *layout, GError **error)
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
    if (!ht_write_sinks_finish(writer->sinks, error) ||
        !ht_write_store_flush(&writer->store, error) || !merge_validity(&writer->layout, error))
        return false;
    g_clear_pointer(&writer->store.space, ht_write_space_free);
    writer->layout.swept = true;
    int fd = ht_atomic_file_fd(writer->draft);
    if ((writer->spill >= 0 && !ht_write_store_unspool(&writer->store, error)) ||
        !ht_file_exchange(comm, fd, error) ||
        (ht_shared_is_root(comm) && !ht_write_pages(&writer->store, fd, error)) ||
        !ht_atomic_file_settle(writer->draft, sync, error))
        return false;
    if (ht_shared_is_root(comm))
        warn_of_lost_rpcs(&writer->request);
    return true;
}

static bool name_the_file(const ht_tiff_writer *writer, GError **error)
{
    return ht_fail_within(error, "cannot write %s", writer->request.path);
}

bool ht_tiff_writer_open(ht_tiff_writer *writer, GError **error)
{
    return open_files(writer, error) || name_the_file(writer, error);
}

bool ht_tiff_writer_finish(ht_tiff_writer *writer, GError **error)
{
    return complete_file(writer, error) || name_the_file(writer, error);
}

bool ht_tiff_writer_publish(ht_tiff_writer *writer, GError **error)
{
    return ht_atomic_file_publish(writer->draft, writer->request.sync, error) ||
           name_the_file(writer, error);
}
