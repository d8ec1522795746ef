/* Chunks are flat, since a viewer shows one plane at a time and a sweep can finish a flat chunk
 * from one tile. Shards grow across a plane first, and then along z and t, so that a stack of small
 * planes also takes few files. */
#include "formats/zarr/write/layout.h"

#include <math.h>

#include "base/type.h"
#include "formats/target.h"
#include "formats/zarr/table.h"

enum {
    FLAT_SIDE = 512,
    VOLUME_SIDE = 256, /* a tile with a halo along z is smaller, and should still fill a chunk */
    LEAST_SIDE = 32,
    MOST_CELL_BYTES = 4 << 20, /* of a chunk in all bands, unless `tile` is given */
    SHARD_BYTES = 128 << 20,   /* before compression */
    MOST_CHUNKS_PER_SHARD = 1024,
    ZSTD_LEVEL = 1,
    HIGHEST_DEFLATE_LEVEL = 12
};

/* ---- Refusals ---- */

static const char *find_tiff_key(const ht_output_options *options)
{
    if (options->pyramid == HT_PYRAMID_COG)
        return "pyramid = cog";
    if (options->strips)
        return "tile = strips";
    if (options->quality)
        return "quality";
    if (options->predictor > HT_PREDICTOR_NONE)
        return "predictor";
    return options->bigtiff == HT_BIGTIFF_YES ? "bigtiff" : NULL;
}

static bool refuse(GError **error, const char *what, const char *remedy)
{
    return ht_fail(error, HT_REFUSED, "an OME-Zarr cannot hold %s; %s, or name the output .tif",
                   what, remedy);
}

static bool check_request(const ht_write_request *request, GError **error)
{
    const ht_target *target = request->targets;
    const ht_image *image = &target->image;
    const char *key = find_tiff_key(request->options);
    if (key)
        return ht_fail(error, HT_REFUSED,
                       "%s does not go with an OME-Zarr; remove it, or name the output .tif", key);
    if (request->comm)
        return ht_fail(error, HT_REFUSED,
                       "MPI ranks cannot write one OME-Zarr together; use halotile on one machine, "
                       "or name the output .ome.tif");
    if (request->target_count > 1)
        return refuse(error, "several pages",
                      "make a stack of them with axes = z in [source], choose one with pages");
    if (image->scaled && image->units->curve && !image->stays_packed)
        return refuse(error, "a calibration curve", "set unscale in [source] to yes or no");
    /* A nodata colour survives only a plain copy. Any step turns it into a mask. */
    if (target->origin->nodata_pixel && ht_target_same_values(target) && !target->masked &&
        request->options->nodata_choice == HT_NODATA_AUTO)
        return refuse(error, "a colour that means no data", "give nodata in [output] a value");
    return true;
}

static bool choose_compression(ht_block_form *form, const ht_output_options *options,
                               GError **error)
{
    form->compression = options->compression ? options->compression : HT_COMPRESSION_ZSTD;
    form->gzip = form->compression == HT_COMPRESSION_DEFLATE;
    form->level = options->level || form->gzip ? options->level : ZSTD_LEVEL;
    if (!form->gzip && form->compression != HT_COMPRESSION_ZSTD &&
        form->compression != HT_COMPRESSION_NONE)
        return ht_fail(error, HT_REFUSED,
                       "compression = %s does not go with an OME-Zarr; use zstd, deflate or none",
                       ht_compression_name(form->compression));
    return !form->gzip || form->level <= HIGHEST_DEFLATE_LEVEL ||
           ht_fail(error, HT_REFUSED, "level = %d is out of range for deflate; use 1 to %d",
                   form->level, HIGHEST_DEFLATE_LEVEL);
}

/* ---- Sizes ---- */

static int default_side(const ht_image *image)
{
    int64_t pixel_bytes = (int64_t)image->bands * ht_facts(image->type)->bytes;
    int side = image->depth > 1 ? VOLUME_SIDE : FLAT_SIDE;
    while (side > LEAST_SIDE && pixel_bytes * side * side > MOST_CELL_BYTES)
        side /= 2;
    return side;
}

static void size_shards(ht_zarr_level *level)
{
    int64_t room = CLAMP(SHARD_BYTES / ht_zarr_chunk_bytes(level), 1, MOST_CHUNKS_PER_SHARD);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        int64_t most = axis == HT_X ? (int64_t)sqrt((double)room) : room;
        level->per_shard[axis] = MIN(ht_zarr_chunks_along(level, axis), most);
        room /= level->per_shard[axis];
    }
    level->per_shard[HT_BAND] = 1;
}

/* Each level is half as wide and high as the last, until a plane is one chunk. */
static void add_levels(ht_zarr_layout *layout, const ht_block_form *form)
{
    ht_region whole = ht_region_of(&layout->target->image);
    for (bool is_last = false; !is_last; layout->level_count++) {
        ht_zarr_level *level = &layout->levels[layout->level_count];
        *level = (ht_zarr_level){.number = layout->level_count,
                                 .whole = whole,
                                 .chunk = {MIN(form->width, whole.end[HT_X]),
                                           MIN(form->height, whole.end[HT_Y]), 1, 1, 1},
                                 .form = *form};
        level->form.width = level->chunk[HT_X];
        level->form.height = level->chunk[HT_Y];
        size_shards(level);
        is_last = layout->request->options->no_pyramid ||
                  (whole.end[HT_X] <= form->width && whole.end[HT_Y] <= form->height);
        whole.end[HT_X] = ht_ceil_div(whole.end[HT_X], 2);
        whole.end[HT_Y] = ht_ceil_div(whole.end[HT_Y], 2);
    }
}

static const ht_zarr_metadata *find_origin(const ht_input *input)
{
    const struct ht_metadata *metadata = (input->first ? input->first : input)->metadata;
    return metadata && metadata->format == &ht_zarr_format ? (const ht_zarr_metadata *)metadata
                                                           : NULL;
}

bool ht_zarr_layout_init(ht_zarr_layout *layout, const ht_write_request *request, GError **error)
{
    const ht_output_options *options = request->options;
    const ht_target *target = request->targets;
    const ht_image *image = &target->image;
    ht_block_form form = {.width = options->tile_width ? options->tile_width : default_side(image),
                          .height =
                              options->tile_width ? options->tile_height : default_side(image),
                          .bands = 1,
                          .type = image->type,
                          .bits = 8 * ht_facts(image->type)->bytes};
    if (!check_request(request, error) || !choose_compression(&form, options, error))
        return false;
    bool is_discrete =
        image->categorical || image->classes || image->colour == HT_PALETTE || target->bits == 1;
    *layout = (ht_zarr_layout){.request = request,
                               .target = target,
                               .origin = find_origin(target->origin),
                               .nearest = options->pyramid_kernel
                                              ? options->pyramid_kernel == HT_SHRINK_NEAREST
                                              : is_discrete,
                               .fill = image->has_nodata ? image->nodata : 0};
    /* An input's dimensions of size 1 stay, so that the result lines up with it in a viewer. */
    const ht_region whole = ht_region_of(image);
    for (int axis = 0; axis < HT_AXES; axis++)
        layout->present[axis] = axis <= HT_Y || whole.end[axis] > 1 ||
                                (layout->origin && layout->origin->axes[axis].present);
    add_levels(layout, &form);
    return true;
}
