/* The file is the image's blocks, one after another and all of full size, so that the place of any
 * sample can be computed. Blocks that no sweep writes take no disk. */
#include "exec/spill.h"

#include <unistd.h>

#include "base/lock.h"
#include "io/bytes.h"
#include "io/temp_file.h"
#include "plan/spill.h"

static bool failed(const ht_spill *spill, GError **error)
{
    return ht_fail_within(error, "a temporary file in %s%s", spill->folder,
                          spill->comm ? "" : " (the `tmp_dir` option names another folder)");
}

/* Where the pixel at `at` lies in the file. */
static int64_t offset_of(const ht_feed *feed, const int64_t at[HT_AXES])
{
    const ht_blocking *blocking = &feed->blocking;
    const int64_t *size = feed->whole.end;
    int64_t block = at[HT_T] * size[HT_Z] + at[HT_Z];
    if (blocking->planar)
        block = block * size[HT_BAND] + at[HT_BAND];
    block = block * ht_ceil_div(size[HT_Y], blocking->height) + at[HT_Y] / blocking->height;
    block = block * ht_ceil_div(size[HT_X], blocking->width) + at[HT_X] / blocking->width;
    int64_t row = block * blocking->height + at[HT_Y] % blocking->height;
    return (row * blocking->width + at[HT_X] % blocking->width) * ht_spill_pixel_bytes(feed);
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    ht_spill *spill = source->state;
    int64_t bytes = ht_extent(&block->region, HT_Y) * source->blocking.width *
                    ht_spill_pixel_bytes(spill->feed);
    int64_t offset = offset_of(spill->feed, block->region.start);
    if (!spill->buffer)
        return ht_read_at(spill->fd, block->data, bytes, offset, error) || failed(spill, error);
    HT_HOLD(&spill->lock);
    return ht_queue_read(spill->queue, spill->buffer, offset, bytes, block->data, error) &&
           ht_queue_finish(spill->queue, error);
}

static bool write_bytes(ht_spill *spill, const void *data, int64_t bytes, int64_t offset,
                        GError **error)
{
    if (!spill->buffer)
        return ht_write_at(spill->fd, data, bytes, offset, error) || failed(spill, error);
    HT_HOLD(&spill->lock);
    spill->may_be_invalid = true;
    return ht_queue_write(spill->queue, spill->buffer, offset, bytes, data, error) &&
           ht_queue_finish(spill->queue, error);
}

/* `part` lies in one block. Rows as wide as the block go out in one write. */
static bool write_part(ht_spill *spill, const ht_view *view, ht_region part, void *buffer,
                       GError **error)
{
    const ht_source *source = &spill->source;
    if (part.start[HT_X] % source->blocking.width == 0 && part.end[HT_X] == source->whole.end[HT_X])
        part.end[HT_X] = part.start[HT_X] + source->blocking.width;
    ht_view dense = ht_view_dense(buffer, source->type, &part, false);
    ht_view_copy(&dense, view);
    int64_t rows = ht_extent(&part, HT_Y), row_bytes = dense.stride[HT_Y];
    int64_t run = ht_extent(&part, HT_X) == source->blocking.width ? rows : 1;
    for (int64_t row = 0; row < rows; row += run, part.start[HT_Y] += run)
        if (!write_bytes(spill, (char *)buffer + row * row_bytes, run * row_bytes,
                         offset_of(spill->feed, part.start), error))
            return false;
    return true;
}

/* Splits `part` at the edges of blocks along `axis` and the axes before it. */
static bool write_parts(ht_spill *spill, const ht_view *view, ht_region part, int axis,
                        void *buffer, GError **error)
{
    if (axis < 0)
        return write_part(spill, view, part, buffer, error);
    const ht_blocking *blocking = &spill->source.blocking;
    const int64_t sizes[HT_AXES] = {blocking->width, blocking->height, 1, 1,
                                    blocking->planar ? 1 : spill->source.whole.end[HT_BAND]};
    for (int64_t end = part.end[axis]; part.start[axis] < end; part.start[axis] = part.end[axis]) {
        part.end[axis] = MIN(ht_round_up(part.start[axis] + 1, sizes[axis]), end);
        if (!write_parts(spill, view, part, axis - 1, buffer, error))
            return false;
    }
    return true;
}

static bool put(const ht_sink *sink, const ht_view *view, GError **error)
{
    int64_t rows = MIN(ht_extent(&view->region, HT_Y), sink->blocking.height);
    g_autofree void *buffer = g_malloc0(sink->blocking.thread_bytes / sink->blocking.height * rows);
    return write_parts(sink->state, view, view->region, HT_AXES - 1, buffer, error);
}

static ht_spill *spill_new(const ht_feed *feed)
{
    ht_spill *spill = g_new(ht_spill, 1);
    *spill =
        (ht_spill){.sink = {.blocking = feed->blocking, .put = put, .state = spill},
                   .source = {feed->whole, feed->type, feed->blocking, read_block, .state = spill},
                   .feed = feed,
                   .fd = -1};
    spill->sink.blocking.thread_bytes = ht_spill_block_bytes(feed);
    g_mutex_init(&spill->lock);
    return spill;
}

ht_spill *ht_spill_open(const ht_feed *feed, ht_comm *comm, const char *folder, GError **error)
{
    ht_spill *spill = spill_new(feed);
    spill->fd = ht_temp_file_share(comm, folder, ht_spill_bytes(feed, &feed->whole), error);
    spill->folder = g_strdup(folder);
    spill->comm = comm;
    if (spill->fd < 0) {
        failed(spill, error);
        g_clear_pointer(&spill, ht_spill_free);
    }
    return spill;
}

ht_spill *ht_spill_open_resident(const ht_feed *feed, ht_device *device, ht_spill *used,
                                 GError **error)
{
    ht_spill *spill = spill_new(feed);
    if (used &&
        ht_spill_bytes(used->feed, &used->feed->whole) == ht_spill_bytes(feed, &feed->whole)) {
        spill->queue = g_steal_pointer(&used->queue);
        spill->buffer = used->buffer;
    }
    ht_spill_free(used);
    if (spill->buffer)
        return spill;
    spill->queue = ht_queue_new(device, error);
    spill->buffer = spill->queue
                        ? ht_buffer_new(spill->queue, ht_spill_bytes(feed, &feed->whole), error)
                        : NULL;
    if (spill->buffer)
        return spill;
    ht_fail_within(error, "an image could not be kept on the device (lower the `device_memory` "
                          "option to use the disk)");
    ht_spill_free(spill);
    return NULL;
}

bool ht_spill_settle(ht_spill *spill, GError **error)
{
    return spill->buffer || ht_file_exchange(spill->comm, spill->fd, error) || failed(spill, error);
}

void ht_spill_free(ht_spill *spill)
{
    if (!spill)
        return;
    if (spill->fd >= 0)
        close(spill->fd);
    ht_queue_free(spill->queue);
    g_mutex_clear(&spill->lock);
    g_free(spill->folder);
    g_free(spill);
}
