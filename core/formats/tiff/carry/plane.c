/* Adds what each directory of a stack has of its own: the notes of its source page, the LUT of its
 * channel, and the size of its pixels if the source stated that in a maker's private tags. */
#include <math.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/meta/descriptions.h"

/* Finds the channel, z and t of a page, indexed by ht_tiff_use. */
static void locate(const ht_tiff_layer *layer, int64_t page, int64_t at[3])
{
    const ht_image *image = &layer->image->target->image;
    const int64_t sizes[] = {ht_tiff_layer_channels(layer), image->depth, image->frames};
    for (const char *letter = layer->image->order; *letter; letter++) {
        ht_tiff_use use = *letter == 'C' ? HT_USE_C : *letter == 'Z' ? HT_USE_Z : HT_USE_T;
        at[use] = page % sizes[use];
        page /= sizes[use];
    }
}

static void add_notes(ht_tiff_ifd *directory, const ht_tiff_output *image, const int64_t at[3])
{
    const ht_target *target = image->target;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    int64_t channels = ht_tiff_axes_size(source->axes, HT_USE_C);
    int channel =
        channels > 1 ? ht_tiff_origin_channel(target, &image->storage, (int)at[HT_USE_C]) : 0;
    if (channel < 0 || !ht_target_same_planes(target))
        return;
    int64_t plane = at[HT_USE_T] * target->image.depth + at[HT_USE_Z];
    const ht_tiff_tags *notes = &source->notes[plane * channels + channel];
    for (const ht_tiff_tag *note = notes->entries; note < notes->entries + notes->count; note++) {
        json_auto_t *shape =
            note->tag == TIFFTAG_IMAGEDESCRIPTION ? ht_tiff_load_shaped(note->data) : NULL;
        bool is_stale = shape && !(ht_target_same_frame(target) && ht_target_same_bands(target));
        if (is_stale || ht_tiff_is_imagej(note->data) || ht_tiff_is_ome(note->data))
            continue;
        if (note->tag == TIFFTAG_IMAGEDESCRIPTION)
            ht_tiff_carry_description(directory, note->data, target);
        else
            ht_tiff_ifd_copy(directory, note);
    }
}

static void add_lut(ht_tiff_ifd *directory, const ht_tiff_output *image, int channel)
{
    const ht_target *target = image->target;
    const ht_tiff_storage *storage = &image->storage;
    int source = ht_tiff_origin_channel(target, storage, channel);
    if (source < 0 || !ht_tiff_origin_metadata(target)->luts[source].data ||
        storage->photometric != PHOTOMETRIC_MINISBLACK || !target->lineage.same_meaning ||
        storage->type != target->origin->image.type || storage->bits != target->origin->bits ||
        storage->compression == COMPRESSION_JPEG || !ht_tiff_is_stack(storage))
        return;
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_PHOTOMETRIC, 1, PHOTOMETRIC_PALETTE);
    ht_tiff_ifd_copy(directory, &ht_tiff_origin_metadata(target)->luts[source]);
}

/* ImageJ's resolution is in the unit that its description names, which is then the micron. */
static void add_resolution(ht_tiff_ifd *directory, const ht_tiff_layer *layer)
{
    const ht_tiff_output *image = layer->image;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    const double *voxel = image->target->image.voxel;
    bool is_new = ht_target_has_new_pixel(image->target);
    bool in_microns = image->storage.kind == HT_TIFF_IMAGEJ &&
                      (is_new || !ht_tiff_is_imagej(source->description));
    bool is_private = source->private_spacing &&
                      (source->spacing[0] > 0 || !ht_tiff_find(&source->tags, TIFFTAG_XRESOLUTION));
    if (!(in_microns || is_private || is_new) || !voxel[0] || !voxel[1])
        return;
    for (int axis = 0; axis < 2; axis++)
        ht_tiff_ifd_set_rational(directory, TIFFTAG_XRESOLUTION + axis,
                                 (in_microns ? 1e-6 : 1e-2) / ldexp(voxel[axis], layer->level));
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_RESOLUTIONUNIT, 1,
                           in_microns ? RESUNIT_NONE : RESUNIT_CENTIMETER);
}

void ht_tiff_carry_plane(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                         const ht_tiff_layer *layer, int64_t page)
{
    const ht_tiff_output *image = layer->image;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    int64_t at[3] = {0};
    locate(layer, page, at);
    add_resolution(directory, layer);
    if (source->luts && !layout->request->options->palette.count)
        add_lut(directory, image, (int)at[HT_USE_C]);
    if (source->notes && page > 0 && layer->level == 0 && !image->storage.essential)
        add_notes(directory, image, at);
    /* tifffile takes each level in SubIFDs for an array, and wants its shape too. */
    if (page == 0 && layer->level > 0 &&
        (image->storage.kind == HT_TIFF_PLAIN || image->storage.kind == HT_TIFF_SHAPED))
        ht_tiff_carry_shaped(directory, layout, layer);
}
