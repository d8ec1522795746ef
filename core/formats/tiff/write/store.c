/* An uncompressed block has a fixed offset. A compressed one claims the next free offset with an
 * atomic add, so the order of blocks varies between runs. A COG's blocks wait in the spool, and are
 * then copied in the order that GDAL's validator asks for. */
#include "formats/tiff/write/store.h"

#include <string.h>

#include "io/bytes.h"

enum { COPY_BYTES = 1 << 20, FRAME_BYTES = 4 };

bool ht_tiff_store_open(ht_tiff_store *store, const ht_tiff_layout *layout,
                        const ht_atomic_file *file, int spool, GError **error)
{
    store->layout = layout;
    store->fd = ht_atomic_file_fd(file);
    store->spool = spool;
    int64_t fixed_end = layout->data_start + layout->fixed_bytes;
    store->end = spool < 0 ? fixed_end : 0;
    bool allocates = layout->fixed_bytes && ht_shared_is_root(layout->request->comm);
    store->preallocation =
        ht_preallocation_start(store->fd, allocates ? fixed_end : 0,
                               ht_atomic_file_needs_flush(file, layout->request->sync));
    store->places = g_try_new0(ht_tiff_place, layout->block_count);
    return store->places ||
           ht_fail(error, HT_FAILED, "no memory to index %" PRId64 " blocks; use a larger tile",
                   layout->block_count);
}

void ht_tiff_store_clear(ht_tiff_store *store)
{
    g_clear_pointer(&store->preallocation, ht_preallocation_free);
    g_free(store->places);
    g_free(store->held);
}

static bool check_reach(const ht_tiff_layout *layout, int64_t end, GError **error)
{
    return layout->big || end <= UINT32_MAX ||
           ht_fail(error, HT_FAILED, "it has passed the 4 GB of a classic TIFF; use bigtiff = yes");
}

ht_tiff_place ht_tiff_store_find(const ht_tiff_store *store, const ht_tiff_layer *layer,
                                 int64_t block)
{
    if (layer->start < 0)
        return store->places[layer->first_block + block];
    int64_t start = store->layout->data_start + layer->start;
    return (ht_tiff_place){start + ht_tiff_plain_offset(layer, block),
                           ht_tiff_plain_bytes(layer, block)};
}

static bool place_block(ht_tiff_store *store, const ht_tiff_layer *layer, int64_t block,
                        ht_bytes bytes, GError **error)
{
    if (layer->start < 0) {
        int64_t offset = atomic_fetch_add(&store->end, bytes.count);
        if (!check_reach(store->layout, offset + bytes.count, error))
            return false;
        store->places[layer->first_block + block] = (ht_tiff_place){offset, bytes.count};
        if (store->spool >= 0)
            return ht_write_at(store->spool, bytes.data, bytes.count, offset, error) ||
                   ht_fail_within(error, "its temporary file, which the `tmp_dir` option can move");
    }
    return ht_preallocation_write(store->preallocation, bytes.data, bytes.count,
                                  ht_tiff_store_find(store, layer, block).offset, error);
}

/* ImageJ turns an image upside down if the last strip of its first page lies before the first. */
static bool must_come_late(const ht_tiff_store *store, const ht_tiff_layer *layer, int64_t block)
{
    return layer == store->layout->images->pixels && layer->start < 0 && store->spool < 0 &&
           !layer->storage->tiled && block > 0 && block == ht_tiff_page_blocks(layer) - 1;
}

bool ht_tiff_store_put(ht_tiff_store *store, const ht_tiff_layer *layer, int64_t block,
                       ht_bytes bytes, GError **error)
{
    if (!must_come_late(store, layer, block))
        return place_block(store, layer, block, bytes, error);
    store->held = g_memdup2(bytes.data, bytes.count);
    store->held_bytes = bytes.count;
    return true;
}

bool ht_tiff_store_flush(ht_tiff_store *store, GError **error)
{
    const ht_tiff_layer *layer = store->layout->images->pixels;
    return !store->held || place_block(store, layer, ht_tiff_page_blocks(layer) - 1,
                                       (ht_bytes){store->held, store->held_bytes}, error);
}

typedef struct copier {
    ht_tiff_store *store;
    const int64_t *sizes; /* by block, whichever rank has it */
    int64_t frame;        /* the bytes before and after each */
    GByteArray *waiting;
    int64_t offset; /* of `waiting` in the output */
} copier;

static bool flush_copies(copier *copier, GError **error)
{
    int64_t offset = copier->offset, bytes = copier->waiting->len;
    copier->offset += bytes;
    bool written = check_reach(copier->store->layout, copier->offset, error) &&
                   ht_write_at(copier->store->fd, copier->waiting->data, bytes, offset, error);
    g_byte_array_set_size(copier->waiting, 0);
    return written;
}

static bool skip_block(copier *copier, int64_t block, GError **error)
{
    int64_t bytes = copier->sizes[block];
    if (!flush_copies(copier, error))
        return false;
    copier->store->places[block] = (ht_tiff_place){copier->offset + copier->frame, bytes};
    copier->offset += bytes + 2 * copier->frame;
    return true;
}

/* A COG's block has its size before it, and its last four bytes again after it. */
static bool copy_block(copier *copier, int64_t block, GError **error)
{
    ht_tiff_place *place = &copier->store->places[block];
    if (!place->bytes)
        return skip_block(copier, block, error);
    int64_t frame = copier->frame, start = copier->waiting->len + frame;
    g_byte_array_set_size(copier->waiting, start + place->bytes + frame);
    uint8_t *data = copier->waiting->data + start;
    if (!ht_read_at(copier->store->spool, data, place->bytes, place->offset, error))
        return false;
    uint32_t size = GUINT32_TO_LE((uint32_t)place->bytes);
    memcpy(data - frame, &size, frame);
    memcpy(data + place->bytes, data + place->bytes - frame, frame);
    place->offset = copier->offset + start;
    return copier->waiting->len < COPY_BYTES || flush_copies(copier, error);
}

/* The smallest level comes first, and planar bands one after another. Each tile's mask follows it
 * or, with planar bands, follows the same tile of the last band. */
static bool copy_as_cog(copier *copier, GError **error)
{
    const ht_tiff_output *image = copier->store->layout->images;
    bool with_masks = ht_tiff_has_mask(copier->store->layout, image);
    copier->frame = FRAME_BYTES;
    for (int level = image->levels - 1; level >= 0; level--) {
        const ht_tiff_layer *layer = &image->pixels[level];
        int64_t blocks = ht_tiff_page_blocks(layer);
        int64_t last_band = blocks - layer->rows * layer->columns;
        for (int64_t block = 0; block < blocks; block++)
            if (!copy_block(copier, layer->first_block + block, error) ||
                (with_masks && block >= last_band &&
                 !copy_block(copier, image->masks[level].first_block + block - last_band, error)))
                return false;
    }
    return true;
}

static bool copy_in_order(copier *copier, GError **error)
{
    for (int64_t block = 0; block < copier->store->layout->block_count; block++)
        if (!copy_block(copier, block, error))
            return false;
    return true;
}

bool ht_tiff_store_unspool(ht_tiff_store *store, GError **error)
{
    const ht_tiff_layout *layout = store->layout;
    g_autofree int64_t *sizes = g_new(int64_t, layout->block_count);
    for (int64_t block = 0; block < layout->block_count; block++)
        sizes[block] = store->places[block].bytes;
    if (!ht_shared_sum(layout->request->comm, sizes, layout->block_count, error))
        return false;
    g_autoptr(GByteArray) waiting = g_byte_array_new();
    copier copier = {store, sizes, 0, waiting, layout->data_start + layout->fixed_bytes};
    bool cog = layout->request->options->pyramid == HT_PYRAMID_COG;
    return (cog ? copy_as_cog : copy_in_order)(&copier, error) && flush_copies(&copier, error);
}

char *ht_tiff_cog_preamble(const ht_tiff_layout *layout, bool with_masks)
{
    bool interleaved = with_masks && !layout->images->storage.planar;
    /* The space after NO is room for GDAL to write YES. */
    g_autofree char *facts =
        g_strconcat("LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
                    "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ",
                    interleaved ? "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" : "", NULL);
    return g_strdup_printf("GDAL_STRUCTURAL_METADATA_SIZE=%06zu bytes\n%s", strlen(facts), facts);
}
