/* An ImageJ or OME origin keeps its convention, since its description is rewritten with the sizes
 * of the output. Any other stack is presented as ImageJ's if ImageJ can read it, since tifffile and
 * Bio-Formats know that convention too, and otherwise as tifffile's. */
#include "formats/tiff/carry/assembled.h"

#include "base/image.h"
#include "base/type.h"
#include "formats/target.h"
#include "formats/tiff/carry/origin.h"
#include "io/path.h"

/* ImageJ's files are in strips, which do not suit a plane as large as a whole slide. */
enum { MOST_IMAGEJ_PIXELS = 1 << 26 };

typedef struct stand_in {
    ht_input input;
    ht_tiff_metadata metadata;
    ht_tiff_axes axes;
} stand_in;

static bool has_channel_colours(const ht_target *target)
{
    bool any = false;
    for (int band = 0; target->labels && band < target->image.bands; band++)
        any |= target->labels[band].has_colour;
    return any && target->image.colour == HT_GRAY;
}

static bool is_stack(const ht_image *image)
{
    return image->depth > 1 || image->frames > 1;
}

/* A caller's buffer has none of this, and is stored as tifffile would store the array. */
static bool is_described(const ht_target *target)
{
    const double *voxel = target->image.voxel;
    return target->labels || target->frame_seconds > 0 || voxel[0] > 0 || voxel[2] > 0;
}

/* Plain pages have no place for a step along z or t, and their axes may have changed places. */
static bool outgrows_plain_pages(const ht_target *target)
{
    const ht_lineage *lineage = &target->lineage;
    return ht_tiff_origin_metadata(target)->kind == HT_TIFF_PLAIN && is_stack(&target->image) &&
           (lineage->resliced || (lineage->new_voxel && target->image.voxel[HT_Z] > 0) ||
            (lineage->new_interval && target->frame_seconds > 0));
}

static bool suits_imagej(const ht_write_request *request, const ht_target *target)
{
    const ht_image *image = &target->image;
    const ht_output_options *options = request->options;
    if (request->target_count > 1 || options->pyramid || ht_image_is_placed(image) ||
        (request->path && ht_path_is_ome(request->path)) || target->masked || image->alpha >= 0 ||
        ht_product(image->width, image->height) > MOST_IMAGEJ_PIXELS ||
        target->bits != 8 * ht_facts(image->type)->bytes)
        return false;
    if (image->colour != HT_GRAY)
        return image->type == HT_UINT8 &&
               (image->colour == HT_PALETTE || (image->colour == HT_RGB && image->bands == 3));
    return image->type == HT_UINT8 || image->type == HT_UINT16 || image->type == HT_INT16 ||
           image->type == HT_FLOAT32;
}

/* The description needs no sizes, since shaped.c fills in those of the output. That also leaves out
 * C if the bands turn out to be the samples of one page. */
static void present_as_array(stand_in *self, const ht_image *image)
{
    if (image->frames > 1)
        ht_tiff_axes_add(&self->axes, 'T', (double)image->frames);
    if (image->depth > 1)
        ht_tiff_axes_add(&self->axes, 'Z', (double)image->depth);
    if (image->bands > 1)
        ht_tiff_axes_add(&self->axes, 'C', image->bands);
    ht_tiff_axes_assign(&self->axes, true);
    self->metadata.axes = &self->axes;
    self->metadata.position = -1;
    self->metadata.description = "{\"shape\": []}";
    g_strlcpy(self->metadata.order, "CZT", sizeof self->metadata.order);
}

static void present_as_imagej(stand_in *self, const ht_image *image)
{
    self->metadata.kind = HT_TIFF_IMAGEJ;
    self->metadata.description = NULL;
    if (image->colour == HT_GRAY && self->metadata.samples > 1) {
        self->metadata.samples = 1;
        self->metadata.luts = NULL;
    }
}

/* Measures that no tag holds are written as those from a maker's private tags are. */
static void state_measures(ht_tiff_metadata *metadata, const ht_target *target)
{
    metadata->private_spacing = true;
    metadata->spacing[HT_T] = target->frame_seconds;
    metadata->spacing_units[HT_T] = "s";
}

/* Whether the first file's scale and offset are those of every band. */
static bool packs_like_origin(const ht_target *target)
{
    const ht_units plain = {.scale = 1}, *units = target->origin->image.units;
    for (int band = 0; band < target->image.bands; band++) {
        const ht_units *now = &target->image.units[band];
        const ht_units *then = units ? &units[MAX(ht_target_origin_band(target, band), 0)] : &plain;
        if (now->scale != then->scale || now->offset != then->offset ||
            now->curve_count != then->curve_count)
            return false;
    }
    return true;
}

static void adapt(ht_target *target, const ht_write_request *request, bool from_tiff,
                  GPtrArray *memory)
{
    stand_in *made = g_new0(stand_in, 1);
    g_ptr_array_add(memory, made);
    made->input = *target->origin;
    made->metadata = *ht_tiff_origin_metadata(target);
    made->input.metadata = &made->metadata.base;
    target->origin = &made->input;
    target->lineage.rescaled |= target->joined && !packs_like_origin(target);

    ht_tiff_metadata *metadata = &made->metadata;
    metadata->notes = NULL;
    if (!from_tiff)
        state_measures(metadata, target);
    if (metadata->kind != HT_TIFF_PLAIN && metadata->kind != HT_TIFF_SHAPED)
        return;
    const ht_image *image = &target->image;
    metadata->description = NULL;
    if ((is_stack(image) || has_channel_colours(target)) && suits_imagej(request, target))
        present_as_imagej(made, image);
    else if (is_stack(image) || metadata->kind == HT_TIFF_SHAPED)
        present_as_array(made, image);
}

const ht_target *ht_tiff_adapt_assembled(const ht_write_request *request, const ht_target *adapted,
                                         GPtrArray *memory)
{
    ht_target *copies = NULL;
    for (int64_t i = 0; i < request->target_count; i++) {
        bool from_tiff = ht_tiff_metadata_of(request->targets[i].origin) != NULL;
        if (!adapted[i].joined && !outgrows_plain_pages(&adapted[i]) &&
            (from_tiff || !is_described(&adapted[i])))
            continue;
        if (!copies) {
            copies = g_memdup2(adapted, request->target_count * sizeof *adapted);
            g_ptr_array_add(memory, copies);
        }
        adapt(&copies[i], request, from_tiff, memory);
    }
    return copies ? copies : adapted;
}
