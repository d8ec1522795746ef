/* There are two kinds of stand-in. An origin that is no TIFF, such as a caller's buffer, is
 * described as the plain TIFF that tifffile would have made of it. And the origin of a target that
 * has only some of its planes loses what its first page says about that one plane. */
#include "formats/tiff/carry/origin.h"

#include "formats/tiff/meta/carried.h"
#include "formats/tiff/meta/descriptions.h"

typedef struct stand_in {
    ht_input input;
    ht_tiff_metadata metadata;
    ht_tiff_axes axes;
    ht_tiff_tag tags[];
} stand_in;

static stand_in *new_stand_in(const ht_input *origin, int tags)
{
    stand_in *made = g_malloc0(sizeof *made + tags * sizeof(ht_tiff_tag));
    made->input = *origin;
    made->input.metadata = &made->metadata.base;
    return made;
}

/* The description needs no sizes, since shaped.c fills in those of the output. */
static void add_axes(stand_in *self)
{
    const ht_image *image = &self->input.image;
    if (image->frames > 1)
        ht_tiff_axes_add(&self->axes, 'T', (double)image->frames);
    if (image->depth > 1)
        ht_tiff_axes_add(&self->axes, 'Z', (double)image->depth);
    if (self->axes.count == 0)
        return;
    ht_tiff_axes_assign(&self->axes, true);
    self->metadata.axes = &self->axes;
    self->metadata.description = "{\"shape\": []}";
}

/* The stand-in has no tags. A format whose images have georeferencing, a colour profile or an
 * orientation gives them TIFF's metadata itself: see formats/geotiff.h. */
static stand_in *describe_as_tiff(const ht_input *origin)
{
    stand_in *made = new_stand_in(origin, 0);
    made->metadata = (ht_tiff_metadata){.base = {&ht_tiff_format},
                                        .compression = COMPRESSION_NONE,
                                        .predictor = PREDICTOR_NONE,
                                        .photometric = PHOTOMETRIC_MINISBLACK,
                                        .samples = origin->image.bands,
                                        .colour_map = origin->palette,
                                        .position = -1};
    if (!origin->full_width) {
        made->input.full_width = origin->image.width;
        made->input.full_height = origin->image.height;
    }
    add_axes(made);
    return made;
}

/* tifffile's description is about the whole array, so it stays. */
static stand_in *without_notes(const ht_input *origin, const ht_tiff_metadata *metadata)
{
    stand_in *made = new_stand_in(origin, metadata->tags.count);
    made->metadata = *metadata;
    made->metadata.notes = NULL;
    made->metadata.tags.entries = made->tags;
    for (int i = 0; i < metadata->tags.count; i++)
        made->tags[i] = metadata->tags.entries[i];
    ht_tiff_drop_carried(&made->metadata, TIFFTAG_PAGENAME);
    ht_tiff_drop_carried(&made->metadata, TIFFTAG_PAGENUMBER);
    ht_tiff_drop_carried(&made->metadata, TIFFTAG_DATETIME);
    json_auto_t *shape = ht_tiff_load_shaped(metadata->description);
    if (!shape)
        made->metadata.description = NULL;
    return made;
}

/* Returns NULL if the origin will do as it is. */
static stand_in *stand_in_for(const ht_target *target)
{
    const ht_tiff_metadata *metadata = ht_tiff_metadata_of(target->origin);
    if (!metadata)
        return describe_as_tiff(target->origin);
    return target->some_planes && metadata->notes ? without_notes(target->origin, metadata) : NULL;
}

const ht_target *ht_tiff_adapt_targets(const ht_target *targets, int64_t count, GPtrArray *memory)
{
    ht_target *copies = NULL;
    for (int64_t i = 0; i < count; i++) {
        stand_in *made = stand_in_for(&targets[i]);
        if (!made)
            continue;
        if (!copies) {
            copies = g_memdup2(targets, count * sizeof *targets);
            g_ptr_array_add(memory, copies);
        }
        g_ptr_array_add(memory, made);
        /* A stand-in has no tag that states the origin's scale and offset. */
        copies[i].lineage.rescaled |=
            !ht_tiff_metadata_of(targets[i].origin) && targets[i].origin->image.scaled;
        copies[i].origin = &made->input;
    }
    return copies ? copies : targets;
}
