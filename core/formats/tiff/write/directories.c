/* The directories are built twice: once to measure the room that they need, and once to write them,
 * when the blocks have their places. Only two are in memory at a time. */
#include "formats/tiff/write/directories.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "formats/tiff/carry/carry.h"
#include "io/bytes.h"

enum { FLUSH_BYTES = 1 << 20, LERC_VERSION = 4 };

/* The state of one walk over the chain of directories. */
typedef struct chain {
    const ht_tiff_layout *layout;
    const ht_tiff_store *store; /* NULL: only measure */
    int fd;
    ht_tiff_ifd *last;  /* held until it is known whether another follows */
    int64_t end;        /* of all before `last` */
    GString *unwritten; /* the bytes just before `end` */
    GError *error;
} chain;

static void add_blocks(const chain *chain, ht_tiff_ifd *directory, const ht_tiff_layer *layer,
                       int64_t page)
{
    const ht_tiff_storage *storage = layer->storage;
    bool tiled = storage->tiled;
    if (tiled)
        ht_tiff_ifd_set_long(directory, TIFFTAG_TILEWIDTH, storage->block_width);
    ht_tiff_ifd_set_long(directory, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                         storage->block_height);
    int64_t count = ht_tiff_page_blocks(layer);
    int64_t *offsets = ht_tiff_ifd_reserve(
        directory, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, TIFF_LONG8, count);
    uint32_t *sizes = ht_tiff_ifd_reserve(
        directory, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, count);
    for (int64_t i = 0; chain->store && i < count; i++) {
        ht_tiff_place place = ht_tiff_store_find(chain->store, layer, page * count + i);
        offsets[i] = place.offset;
        sizes[i] = place.bytes;
    }
}

static void add_encoding(ht_tiff_ifd *directory, const ht_tiff_storage *storage)
{
    const ht_type_facts *facts = ht_facts(storage->type);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_BITSPERSAMPLE, storage->samples, storage->bits);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_COMPRESSION, 1, storage->compression);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_PHOTOMETRIC, 1, storage->photometric);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_SAMPLESPERPIXEL, 1, storage->samples);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_PLANARCONFIG, 1,
                           storage->planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (storage->predictor != PREDICTOR_NONE)
        ht_tiff_ifd_set_shorts(directory, TIFFTAG_PREDICTOR, 1, storage->predictor);
    if (!ht_type_is_unsigned(storage->type))
        ht_tiff_ifd_set_shorts(directory, TIFFTAG_SAMPLEFORMAT, storage->samples,
                               facts->is_float ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_INT);
    if (storage->photometric == PHOTOMETRIC_YCBCR) {
        static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
        ht_tiff_ifd_set_shorts(directory, TIFFTAG_YCBCRSUBSAMPLING, 2, 2);
        ht_tiff_ifd_set(directory, TIFFTAG_REFERENCEBLACKWHITE, TIFF_RATIONAL, 6, full_range);
    }
    if (storage->compression == COMPRESSION_LERC)
        ht_tiff_ifd_set(directory, TIFFTAG_LERC_PARAMETERS, TIFF_LONG, 2,
                        (uint32_t[]){LERC_VERSION, LERC_ADD_COMPRESSION_NONE});
}

static void add_extra_samples(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_tiff_storage *storage = &image->storage;
    const ht_image *described = &image->target->image;
    int colours = ht_tiff_colour_samples(storage);
    if (storage->samples <= colours)
        return;
    uint16_t *meanings = ht_tiff_ifd_reserve(directory, TIFFTAG_EXTRASAMPLES, TIFF_SHORT,
                                             storage->samples - colours);
    /* Filters know of no alpha in a stack of several channels, but each page keeps its own. */
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    if (storage->samples < described->bands &&
        source->extra_sample_count == storage->samples - colours)
        memcpy(meanings, source->extra_samples, source->extra_sample_count * sizeof *meanings);
    else if (described->alpha >= colours && described->alpha < storage->samples)
        meanings[described->alpha - colours] =
            described->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
}

/* A depth that has widened gets black for its new entries. */
static void add_palette(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    int64_t entries = 1LL << image->storage.bits, known = 1LL << target->palette_bits;
    uint16_t *map = ht_tiff_ifd_reserve(directory, TIFFTAG_COLORMAP, TIFF_SHORT, 3 * entries);
    for (int colour = 0; colour < 3; colour++)
        memcpy(map + colour * entries, target->palette + colour * known, known * sizeof *map);
}

static void add_nodata(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    double nodata = image->target->image.nodata;
    if (ht_tiff_is_inverted(&image->storage))
        nodata = ldexp(1, image->storage.bits) - 1 - nodata;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(nodata))
        g_strlcpy(text, "nan", sizeof text);
    else if (image->storage.type == HT_UINT64 && nodata >= 0x1p64)
        g_snprintf(text, sizeof text, "%" PRIu64, UINT64_MAX);
    else if (image->storage.type == HT_INT64 && nodata >= 0x1p63)
        g_snprintf(text, sizeof text, "%" PRId64, INT64_MAX);
    else
        g_ascii_formatd(text, sizeof text,
                        ht_facts(image->storage.type)->is_float ? "%.17g" : "%.0f", nodata);
    ht_tiff_ifd_set_text(directory, HT_TAG_GDAL_NODATA, text);
}

static ht_tiff_ifd *describe(const chain *chain, const ht_tiff_layer *layer, int64_t page)
{
    ht_tiff_ifd *directory = ht_tiff_ifd_new();
    int role = (layer->level ? FILETYPE_REDUCEDIMAGE : 0) | (layer->is_mask ? FILETYPE_MASK : 0);
    if (role)
        ht_tiff_ifd_set_long(directory, TIFFTAG_SUBFILETYPE, role);
    ht_tiff_ifd_set_long(directory, TIFFTAG_IMAGEWIDTH, layer->width);
    ht_tiff_ifd_set_long(directory, TIFFTAG_IMAGELENGTH, layer->height);
    add_encoding(directory, layer->storage);
    add_blocks(chain, directory, layer, page);
    if (layer->is_mask)
        return directory;
    add_extra_samples(directory, layer->image);
    if (layer->storage->photometric == PHOTOMETRIC_PALETTE)
        add_palette(directory, layer->image);
    if (layer->image->target->image.has_nodata && !layer->image->derives_mask)
        add_nodata(directory, layer->image);
    ht_tiff_carry(directory, chain->layout, layer, page);
    return directory;
}

static void flush_chain(chain *chain)
{
    int64_t bytes = (int64_t)chain->unwritten->len;
    if (!chain->error && chain->end > chain->layout->data_start)
        ht_fail(&chain->error, HT_FAILED, "its directories outgrew their room; please report this");
    if (!chain->error)
        ht_write_at(chain->fd, chain->unwritten->str, bytes, chain->end - bytes, &chain->error);
    g_string_truncate(chain->unwritten, 0);
}

/* Takes over `directory`. NULL ends the chain. */
static void append(chain *chain, ht_tiff_ifd *directory)
{
    g_autoptr(ht_tiff_ifd) previous = chain->last;
    chain->last = directory;
    if (!previous)
        return;
    bool big = chain->layout->big;
    int64_t offset = chain->end, bytes = ht_tiff_ifd_bytes(previous, big);
    chain->end += bytes;
    if (!chain->store)
        return;
    size_t used = chain->unwritten->len;
    uint8_t *room = (uint8_t *)g_string_set_size(chain->unwritten, used + bytes)->str + used;
    memset(room, 0, bytes);
    ht_tiff_ifd_store(previous, big, offset, directory ? chain->end : 0, room);
    if (!directory || chain->unwritten->len >= FLUSH_BYTES)
        flush_chain(chain);
}

/* OpenSlide reads no SubIFDs, so a slide's levels are listed a second time, in the main chain. Both
 * sets of directories point to the same blocks. */
static bool has_levels_in_chain(const ht_tiff_layout *layout, const ht_tiff_output *image)
{
    return layout->request->options->pyramid == HT_PYRAMID_COG ||
           (ht_tiff_is_slide(image->target) && layout->page_count == 1);
}

static void append_page(chain *chain, const ht_tiff_output *image, int64_t page)
{
    bool cog = chain->layout->request->options->pyramid == HT_PYRAMID_COG;
    bool masked = ht_tiff_has_mask(chain->layout, image);
    ht_tiff_ifd *full = describe(chain, image->pixels, page);
    for (int level = 1; !cog && level < image->levels; level++)
        ht_tiff_ifd_add_child(full, TIFFTAG_SUBIFD, describe(chain, &image->pixels[level], page));
    append(chain, full);
    if (masked)
        append(chain, describe(chain, image->masks, page));
    for (int level = 1; has_levels_in_chain(chain->layout, image) && level < image->levels; level++)
        append(chain, describe(chain, &image->pixels[level], page));
    for (int level = 1; masked && level < image->levels; level++)
        append(chain, describe(chain, &image->masks[level], page));
}

static void walk(chain *chain)
{
    const ht_tiff_layout *layout = chain->layout;
    g_autofree char *preamble =
        layout->request->options->pyramid == HT_PYRAMID_COG
            ? ht_tiff_cog_preamble(layout, ht_tiff_has_mask(chain->layout, layout->images))
            : g_strdup("");
    g_autoptr(GString) unwritten = ht_tiff_new_header(layout->big, preamble);
    chain->unwritten = unwritten;
    chain->end = (int64_t)unwritten->len;
    for (int64_t i = 0; i < layout->image_count; i++) {
        const ht_tiff_output *image = &layout->images[i];
        int64_t pages = layout->one_directory ? 1 : ht_tiff_layer_pages(image->pixels);
        for (int64_t page = 0; page < pages; page++)
            append_page(chain, image, page);
    }
    append(chain, NULL);
    chain->unwritten = NULL;
}

int64_t ht_tiff_directories_bytes(const ht_tiff_layout *layout)
{
    chain chain = {.layout = layout};
    walk(&chain);
    return chain.end;
}

bool ht_tiff_write_directories(const ht_tiff_store *store, int fd, GError **error)
{
    chain chain = {.layout = store->layout, .store = store, .fd = fd};
    walk(&chain);
    if (!chain.error)
        return true;
    g_propagate_error(error, chain.error);
    return false;
}
