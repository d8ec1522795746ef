/* What each directory of a stack has of its own: the notes of its source page, the LUT of its
 * channel, and the size of its pixels where the source stated that in a maker's private tags. */
#include <math.h>

#include "formats/tiff/shaped.h"
#include "formats/tiff/write_lineage.h"
#include "formats/tiff/write_metadata.h"

/* The channel, z and t of a page, indexed by ht_tiff_use. */
static void locate(const ht_write_layer *layer, int64_t page, int64_t at[3])
{
    const ht_image *image = &layer->image->target->image;
    const int64_t sizes[] = {ht_write_layer_channels(layer), image->depth, image->frames};
    for (const char *letter = layer->image->order; *letter; letter++) {
        ht_tiff_use use = *letter == 'C' ? HT_USE_C : *letter == 'Z' ? HT_USE_Z : HT_USE_T;
        at[use] = page % sizes[use];
        page /= sizes[use];
    }
}

static void add_notes(ht_write_directory *directory, const ht_write_image *image,
                      const int64_t at[3])
{
    const ht_target *target = image->target;
    const ht_tiff_metadata *source = target->origin->metadata;
    int64_t channels = ht_tiff_axes_size(source->axes, HT_USE_C);
    int channel =
        channels > 1 ? ht_write_source_channel(target, &image->format, (int)at[HT_USE_C]) : 0;
    if (channel < 0 || !ht_write_same_planes(target))
        return;
    int64_t plane = at[HT_USE_T] * target->image.depth + at[HT_USE_Z];
    const ht_tiff_tags *notes = &source->notes[plane * channels + channel];
    for (const ht_tiff_tag *note = notes->entries; note < notes->entries + notes->count; note++) {
        json_auto_t *shape =
            note->tag == TIFFTAG_IMAGEDESCRIPTION ? ht_tiff_load_shaped(note->data) : NULL;
        bool is_stale = shape && !(ht_write_same_frame(target) && ht_write_same_bands(target));
        if (is_stale || ht_tiff_is_imagej(note->data) || ht_tiff_is_ome(note->data))
            continue;
        if (note->tag == TIFFTAG_IMAGEDESCRIPTION)
            ht_write_description(directory, note->data, target);
        else
            ht_write_tag_copy(directory, note);
    }
}

static void add_lut(ht_write_directory *directory, const ht_write_image *image, int channel)
{
    const ht_target *target = image->target;
    const ht_write_format *format = &image->format;
    int source = ht_write_source_channel(target, format, channel);
    if (source < 0 || !target->origin->metadata->luts[source].data ||
        format->photometric != PHOTOMETRIC_MINISBLACK || !target->lineage.same_meaning ||
        format->type != target->origin->image.type || format->bits != target->origin->bits ||
        format->compression == COMPRESSION_JPEG || !ht_write_is_stack(format))
        return;
    ht_write_tag_shorts(directory, TIFFTAG_PHOTOMETRIC, 1, PHOTOMETRIC_PALETTE);
    ht_write_tag_copy(directory, &target->origin->metadata->luts[source]);
}

/* ImageJ's resolution is in the unit that its description names, which is then the micron. */
static void add_resolution(ht_write_directory *directory, const ht_write_layer *layer)
{
    const ht_write_image *image = layer->image;
    const ht_tiff_metadata *source = image->target->origin->metadata;
    const double *voxel = image->target->image.voxel;
    bool in_microns =
        image->format.kind == HT_TIFF_IMAGEJ && !ht_tiff_is_imagej(source->description);
    if (!(in_microns || (source->private_spacing && source->spacing[0] > 0)) || !voxel[0] ||
        !voxel[1])
        return;
    for (int axis = 0; axis < 2; axis++)
        ht_write_tag_rational(directory, TIFFTAG_XRESOLUTION + axis,
                              (in_microns ? 1e-6 : 1e-2) / ldexp(voxel[axis], layer->level));
    ht_write_tag_shorts(directory, TIFFTAG_RESOLUTIONUNIT, 1,
                        in_microns ? RESUNIT_NONE : RESUNIT_CENTIMETER);
}

void ht_write_plane(ht_write_directory *directory, const ht_write_layout *layout,
                    const ht_write_layer *layer, int64_t page)
{
    const ht_write_image *image = layer->image;
    const ht_tiff_metadata *source = image->target->origin->metadata;
    int64_t at[3] = {0};
    locate(layer, page, at);
    add_resolution(directory, layer);
    if (source->luts)
        add_lut(directory, image, (int)at[HT_USE_C]);
    if (source->notes && page > 0 && layer->level == 0 && !image->format.essential)
        add_notes(directory, image, at);
    /* tifffile takes each level in SubIFDs for an array, and wants its shape too. */
    if (page == 0 && layer->level > 0 &&
        (image->format.kind == HT_TIFF_PLAIN || image->format.kind == HT_TIFF_SHAPED))
        ht_write_shaped(directory, layout, layer);
}
