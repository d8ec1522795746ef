#include "exec/spill.h"

#include <unistd.h>

#include "base/type.h"
#include "io/bytes.h"
#include "io/temp_file.h"

#define BLOCK_SIDE 256
#define TABLE_BLOCK_WIDTH 4096
#define MOST_BLOCK_BYTES (1 << 20)

static bool failed(const ht_spill *spill, GError **error)
{
    return ht_fail_within(error, "a temporary file in %s%s", spill->folder,
                          spill->comm ? "" : " (--tmp-dir names another folder)");
}

static int64_t pixel_bytes(const ht_source *source)
{
    return ht_facts(source->type)->bytes *
           (source->blocking.planar ? 1 : source->whole.end[HT_BAND]);
}

/* Where the pixel at `at` lies in the file. */
static int64_t offset_of(const ht_source *source, const int64_t at[HT_AXES])
{
    const ht_blocking *blocking = &source->blocking;
    const int64_t *size = source->whole.end;
    int64_t block = at[HT_T] * size[HT_Z] + at[HT_Z];
    if (blocking->planar)
        block = block * size[HT_BAND] + at[HT_BAND];
    block = block * ht_ceil_div(size[HT_Y], blocking->height) + at[HT_Y] / blocking->height;
    block = block * ht_ceil_div(size[HT_X], blocking->width) + at[HT_X] / blocking->width;
    int64_t row = block * blocking->height + at[HT_Y] % blocking->height;
    return (row * blocking->width + at[HT_X] % blocking->width) * pixel_bytes(source);
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const ht_spill *spill = source->state;
    int64_t bytes = source->blocking.width * source->blocking.height * pixel_bytes(source);
    return ht_read_at(spill->fd, block->data, bytes, offset_of(source, block->region.start),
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
                         offset_of(source, part.start), error))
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

static ht_spill *new_spill(const ht_image *image, ht_type type, bool planar, ht_size block)
{
    ht_spill *spill = g_new0(ht_spill, 1);
    ht_source *source = &spill->source;
    ht_blocking *blocking = &source->blocking;
    *source = (ht_source){.whole = ht_region_of(image),
                          .type = type,
                          .blocking = {.width = MIN(block.x, image->width),
                                       .height = MIN(block.y, image->height),
                                       .planar = planar},
                          .read = read_block,
                          .state = spill};
    while (blocking->width * blocking->height * pixel_bytes(source) > MOST_BLOCK_BYTES)
        *(blocking->width > blocking->height ? &blocking->width : &blocking->height) /= 2;
    spill->sink = (ht_sink){.blocking = *blocking, .put = put, .state = spill};
    spill->sink.blocking.thread_bytes = blocking->width * blocking->height * pixel_bytes(source);

    ht_region padded = source->whole;
    padded.end[HT_X] = ht_round_up(image->width, blocking->width);
    padded.end[HT_Y] = ht_round_up(image->height, blocking->height);
    spill->bytes = MIN(ht_region_samples(&padded), INT64_MAX / 8) * ht_facts(type)->bytes;
    spill->feed.source = source;
    spill->fd = -1;
    return spill;
}

ht_spill *ht_spill_new(const ht_image *image, ht_type type, bool planar)
{
    return new_spill(image, type, planar, (ht_size){BLOCK_SIDE, BLOCK_SIDE});
}

ht_spill *ht_spill_new_table(const ht_image *image)
{
    return new_spill(image, image->type, true, (ht_size){TABLE_BLOCK_WIDTH, 1});
}

bool ht_spill_open(ht_spill *spill, ht_comm *comm, const char *folder, GError **error)
{
    spill->comm = comm;
    spill->folder = g_strdup(folder);
    spill->fd = ht_temp_file_share(comm, folder, spill->bytes, error);
    return spill->fd >= 0 || failed(spill, error);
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
