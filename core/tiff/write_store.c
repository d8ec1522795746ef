#include "tiff/write_store.h"

#include <string.h>

#include "base/tempfile.h"

enum { COPY_BYTES = 1 << 20, FRAME_BYTES = 4 };

bool ht_write_store_open(ht_write_store *store, const ht_write_layout *layout, int fd,
                         GError **error)
{
    store->layout = layout;
    store->fd = fd;
    store->end = layout->data_start + layout->fixed_bytes;
    store->space = ht_write_space_new(fd, layout->fixed_bytes ? store->end : 0);
    store->places = g_try_new0(ht_write_place, layout->block_count);
    return store->places ||
           ht_fail(error, HT_FAILED, "no memory to index %" PRId64 " blocks; use a larger tile",
                   layout->block_count);
}

void ht_write_store_clear(ht_write_store *store)
{
    g_clear_pointer(&store->space, ht_write_space_free);
    g_free(store->places);
}

static bool check_reach(const ht_write_layout *layout, int64_t end, GError **error)
{
    return layout->big || end <= UINT32_MAX ||
           ht_fail(error, HT_FAILED, "it has passed the 4 GB of a classic TIFF; use bigtiff = yes");
}

ht_write_place ht_write_store_find(const ht_write_store *store, const ht_write_layer *layer,
                                   int64_t block)
{
    if (layer->start < 0)
        return store->places[layer->first_block + block];
    int64_t start = store->layout->data_start + layer->start;
    return (ht_write_place){start + ht_write_plain_offset(layer, block),
                            ht_write_plain_bytes(layer, block)};
}

bool ht_write_store_put(ht_write_store *store, const ht_write_layer *layer, int64_t block,
                        ht_write_bytes bytes, GError **error)
{
    if (layer->start < 0) {
        int64_t offset = atomic_fetch_add(&store->end, bytes.count);
        if (!check_reach(store->layout, offset + bytes.count, error))
            return false;
        store->places[layer->first_block + block] = (ht_write_place){offset, bytes.count};
    }
    return ht_write_space_put(store->space, bytes.data, bytes.count,
                              ht_write_store_find(store, layer, block).offset, error);
}

typedef struct copier {
    ht_write_store *store;
    int fd;
    GByteArray *waiting;
    int64_t offset; /* of `waiting` in the output */
} copier;

static bool flush_copies(copier *copier, GError **error)
{
    int64_t offset = copier->offset, bytes = copier->waiting->len;
    copier->offset += bytes;
    bool written = check_reach(copier->store->layout, copier->offset, error) &&
                   ht_write_at(copier->fd, copier->waiting->data, bytes, offset, error);
    g_byte_array_set_size(copier->waiting, 0);
    return written;
}

/* A block has its size before it, and its last four bytes again after it. */
static bool copy_block(copier *copier, const ht_write_layer *layer, int64_t block, GError **error)
{
    ht_write_place *place = &copier->store->places[layer->first_block + block];
    int64_t start = copier->waiting->len + FRAME_BYTES;
    g_byte_array_set_size(copier->waiting, start + place->bytes + FRAME_BYTES);
    uint8_t *data = copier->waiting->data + start;
    if (!ht_read_at(copier->store->fd, data, place->bytes, place->offset, error))
        return false;
    uint32_t size = GUINT32_TO_LE((uint32_t)place->bytes);
    memcpy(data - FRAME_BYTES, &size, FRAME_BYTES);
    memcpy(data + place->bytes, data + place->bytes - FRAME_BYTES, FRAME_BYTES);
    place->offset = copier->offset + start;
    return copier->waiting->len < COPY_BYTES || flush_copies(copier, error);
}

bool ht_write_store_reorder(ht_write_store *store, int fd, bool with_masks, GError **error)
{
    const ht_write_image *image = store->layout->images;
    g_autoptr(GByteArray) waiting = g_byte_array_new();
    copier copier = {store, fd, waiting, store->layout->data_start};
    for (int level = image->levels - 1; level >= 0; level--) {
        const ht_write_layer *layer = &image->pixels[level];
        int64_t tiles = layer->rows * layer->columns;
        for (int64_t tile = 0; tile < tiles; tile++) {
            for (int64_t block = tile; block < ht_write_page_blocks(layer); block += tiles)
                if (!copy_block(&copier, layer, block, error))
                    return false;
            if (with_masks && !copy_block(&copier, &image->masks[level], tile, error))
                return false;
        }
    }
    return flush_copies(&copier, error);
}

char *ht_write_cog_preamble(const ht_write_layout *layout, bool with_masks)
{
    bool interleaved = with_masks && !layout->images->format.planar;
    /* The space after NO is room for GDAL to write YES. */
    g_autofree char *facts =
        g_strconcat("LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
                    "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ",
                    interleaved ? "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" : "", NULL);
    return g_strdup_printf("GDAL_STRUCTURAL_METADATA_SIZE=%06zu bytes\n%s", strlen(facts), facts);
}
