/* tifffile's description, which is JSON with the shape of the array that the pages hold. tifffile
 * believes it over the tags, so a stale one would scramble the image. */
#include <string.h>

#include "tiff/write_metadata.h"

/* How many of the shape's first sizes count pages, or -1 if they do not add up to `pages`. */
static int64_t page_axes(const json_t *shape, const ht_tiff_metadata *source, int64_t pages)
{
    int64_t axes = (int64_t)json_array_size(shape) - (source->samples > 1 ? 3 : 2);
    if (axes < 0)
        return -1;
    bool samples_last = source->samples > 1 && !source->planar;
    size_t x = json_array_size(shape) - 1 - samples_last;
    double product = 1;
    for (int64_t axis = 0; axis < axes; axis++)
        product *= json_number_value(json_array_get(shape, axis));
    bool fits = json_integer_value(json_array_get(shape, x)) == source->full_width &&
                json_integer_value(json_array_get(shape, x - 1)) == source->full_height;
    return fits && product == (double)pages ? axes : -1;
}

static void reshape(json_t *facts, size_t kept, const ht_write_image *image)
{
    const ht_write_format *format = &image->format;
    json_t *shape = json_object_get(facts, "shape");
    const char *old_names = json_string_value(json_object_get(facts, "axes"));
    bool named = old_names && strlen(old_names) == json_array_size(shape);
    const char *names = format->samples == 1 ? "YX" : format->planar ? "SYX" : "YXS";
    g_autofree char *axes = named ? g_strdup_printf("%.*s%s", (int)kept, old_names, names) : NULL;
    if (axes)
        json_object_set_new(facts, "axes", json_string(axes));
    else
        json_object_del(facts, "axes");
    json_object_del(facts, "truncated");
    json_object_del(facts, "volumetric");

    const ht_image *described = &image->target->image;
    while (json_array_size(shape) > kept)
        json_array_remove(shape, json_array_size(shape) - 1);
    for (const char *name = names; *name; name++)
        json_array_append_new(shape, json_integer(*name == 'X'   ? described->width
                                                  : *name == 'Y' ? described->height
                                                                 : format->samples));
}

/* Only the first page of an array has a description; one of a single page may be anywhere. */
static int64_t described_pages(const ht_write_layout *layout, const ht_write_image *image)
{
    int64_t pages = ht_write_layer_pages(image->pixels);
    const ht_write_image *end = layout->images + layout->image_count;
    for (image++; image < end && !ht_write_metadata_of(image->target)->description; image++)
        pages += ht_write_layer_pages(image->pixels);
    return pages;
}

bool ht_write_shaped(ht_write_directory *directory, const ht_write_layout *layout,
                     const ht_write_image *image)
{
    const ht_tiff_metadata *source = image->target->origin->metadata;
    if (g_str_has_prefix(source->description, "shape=("))
        return true; /* its oldest form says nothing else */
    json_t *facts = json_loads(source->description, 0, NULL);
    json_t *shape = json_object_get(facts, "shape");
    bool shaped = json_is_array(shape);
    int64_t kept = shaped ? page_axes(shape, source, described_pages(layout, image)) : -1;
    /* The directories of masks and of a COG's levels would be counted as pages of the array. */
    bool pages_only = !(layout->swept && ht_write_has_mask(layout, image)) &&
                      layout->request->options->pyramid != HT_PYRAMID_COG;
    if (kept >= 0 && pages_only) {
        reshape(facts, kept, image);
        char *text = json_dumps(facts, JSON_ENSURE_ASCII);
        if (text)
            ht_write_tag_text(directory, TIFFTAG_IMAGEDESCRIPTION, text);
        free(text);
    }
    json_decref(facts);
    return shaped;
}
