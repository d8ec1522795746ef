/* A block is one chunk, cut to the size of the array, so it is deep if the chunk spans z, t or some
 * bands. A chunk whose samples lie as the block's do is decoded straight into the block. Any other
 * is decoded aside and copied, which also undoes a transposed order. */
#include "formats/zarr/read/source.h"

#include "base/type.h"
#include "codec/codec.h"
#include "io/remote.h"
#include "io/url.h"

/* A view of the decoded chunk that has the sample at `start`. */
static ht_view view_of_chunk(const ht_zarr_source *self, const int64_t *start, void *data)
{
    const ht_zarr_array *array = self->array;
    ht_view view = {.data = data, .type = array->type};
    int64_t strides[HT_ZARR_MOST_DIMENSIONS], stride = ht_facts(array->type)->bytes;
    for (int i = array->rank - 1; i >= 0; i--) {
        strides[array->coding.order[i]] = stride;
        stride *= array->chunk[array->coding.order[i]];
    }
    for (int axis = 0; axis < HT_AXES; axis++) {
        view.region.start[axis] = start[axis];
        view.region.end[axis] = start[axis] + ht_zarr_size_along(&self->axes, array->chunk, axis);
        view.stride[axis] =
            self->axes.dimension[axis] < 0 ? 0 : strides[self->axes.dimension[axis]];
    }
    return view;
}

static bool lies_as_chunk(const ht_zarr_source *self, const ht_view *block)
{
    const ht_view chunk = view_of_chunk(self, block->region.start, NULL);
    for (int axis = 0; axis < HT_AXES; axis++)
        if (ht_extent(&block->region, axis) > 1 && block->stride[axis] != chunk.stride[axis])
            return false;
    return ht_region_samples(&block->region) * ht_facts(block->type)->bytes ==
           self->array->chunk_bytes;
}

static void number_chunk(const ht_zarr_source *self, const int64_t *position, int64_t *numbers)
{
    for (int axis = 0; axis < HT_AXES; axis++) {
        int dimension = self->axes.dimension[axis];
        if (dimension >= 0)
            numbers[dimension] = position[axis] / self->array->chunk[dimension];
    }
}

static void expect_blocks(const ht_source *source, const ht_region *region,
                          const ht_fetcher *parts G_GNUC_UNUSED)
{
    const ht_zarr_source *self = source->state;
    int64_t end = MIN(region->end[HT_X], source->whole.end[HT_X]);
    for (ht_region block = *region; block.start[HT_X] < end;
         block.start[HT_X] += source->blocking.width) {
        int64_t numbers[HT_ZARR_MOST_DIMENSIONS] = {0};
        number_chunk(self, block.start, numbers);
        ht_zarr_chunks_expect(self->chunks, numbers);
    }
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const ht_zarr_source *self = source->state;
    const ht_zarr_array *array = self->array;
    int64_t numbers[HT_ZARR_MOST_DIMENSIONS] = {0};
    number_chunk(self, block->region.start, numbers);
    bool is_direct = lies_as_chunk(self, block), absent = false;
    g_autofree void *aside = is_direct ? NULL : g_try_malloc(array->chunk_bytes);
    if (!is_direct && !aside)
        return ht_codec_fail_for_memory(error);
    if (!ht_zarr_chunks_read(self->chunks, numbers, is_direct ? block->data : aside, &absent,
                             error))
        return false;
    const ht_view from = absent
                             ? (ht_view){(void *)array->fill, array->type, .region = block->region}
                             : view_of_chunk(self, block->region.start, aside);
    if (absent || !is_direct)
        ht_view_copy(block, &from);
    return true;
}

ht_source ht_zarr_source_serve(ht_zarr_source *state)
{
    const ht_zarr_array *array = state->array;
    ht_region whole = {0}, block = {0};
    for (int axis = 0; axis < HT_AXES; axis++) {
        whole.end[axis] = ht_zarr_size_along(&state->axes, array->shape, axis);
        block.end[axis] =
            MIN(ht_zarr_size_along(&state->axes, array->chunk, axis), whole.end[axis]);
    }
    const ht_view chunk = view_of_chunk(state, block.start, NULL);
    bool interleaved = block.end[HT_BAND] == whole.end[HT_BAND] &&
                       (whole.end[HT_BAND] == 1 || chunk.stride[HT_BAND] < chunk.stride[HT_X]);
    const ht_view dense = ht_view_dense(NULL, array->type, &block, !interleaved);
    bool is_remote = ht_path_is_url(array->node->path);
    bool is_decoded = array->coding.compressor || array->coding.checksum;
    const ht_blocking blocking = {
        .width = block.end[HT_X],
        .height = block.end[HT_Y],
        .depth = block.end[HT_Z],
        .frames = block.end[HT_T],
        .bands = interleaved ? 0 : block.end[HT_BAND],
        .planar = !interleaved,
        .access = is_decoded || is_remote ? HT_ACCESS_DECODED : HT_ACCESS_DIRECT,
        .thread_bytes = ht_zarr_chunks_thread_bytes(array) +
                        (lies_as_chunk(state, &dense) ? 0 : array->chunk_bytes)};
    return (ht_source){whole,
                       array->type,
                       blocking,
                       .read = read_block,
                       .state = state,
                       .expect = is_remote ? expect_blocks : NULL,
                       .reach = HT_REMOTE_REACH};
}
