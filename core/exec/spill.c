/* The file is the image's blocks, one after another and all of full size, so that the place of any
 * sample can be computed. Blocks that no sweep writes take no disk. */
#include "exec/spill.h"

#include <unistd.h>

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
    const ht_spill *spill = source->state;
    int64_t bytes = ht_spill_block_bytes(spill->feed);
    return ht_read_at(spill->fd, block->data, bytes, offset_of(spill->feed, block->region.start),
                      error) ||
           failed(spill, error);
}

/* `part` lies in one block. Rows as wide as the block go out in one write. */
static bool write_part(const ht_spill *spill, const ht_view *view, ht_region part, void *buffer,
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
        if (!ht_write_at(spill->fd, (char *)buffer + row * row_bytes, run * row_bytes,
                         offset_of(spill->feed, part.start), error))
            return failed(spill, error);
    return true;
}

/* Splits `part` at the edges of blocks along `axis` and the axes before it. */
static bool write_parts(const ht_spill *spill, const ht_view *view, ht_region part, int axis,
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
    g_autofree void *buffer = g_malloc0(sink->blocking.thread_bytes);
    return write_parts(sink->state, view, view->region, HT_AXES - 1, buffer, error);
}

ht_spill *ht_spill_open(const ht_feed *feed, ht_comm *comm, const char *folder, GError **error)
{
    ht_spill *spill = g_new(ht_spill, 1);
    *spill = (ht_spill){
        .sink = {.blocking = feed->blocking, .put = put, .state = spill},
        .source = {feed->whole, feed->type, feed->blocking, read_block, .state = spill},
        .feed = feed,
        .fd = ht_temp_file_share(comm, folder, ht_spill_bytes(feed, &feed->whole), error),
        .folder = g_strdup(folder),
        .comm = comm};
    spill->sink.blocking.thread_bytes = ht_spill_block_bytes(feed);
    if (spill->fd < 0) {
        failed(spill, error);
        g_clear_pointer(&spill, ht_spill_free);
    }
    return spill;
}

bool ht_spill_settle(ht_spill *spill, GError **error)
{
    return ht_file_exchange(spill->comm, spill->fd, error) || failed(spill, error);
}

void ht_spill_free(ht_spill *spill)
{
    if (spill->fd >= 0)
        close(spill->fd);
    g_free(spill->folder);
    g_free(spill);
}
