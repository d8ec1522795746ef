/* tifffile's description, which is JSON with the shape of the array that the pages hold. tifffile
 * believes it over the tags, so a stale one would scramble the image. It also gives their axes to
 * pages that no other convention describes. */
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/meta/descriptions.h"

typedef struct array {
    json_t *shape;
    GString *names;  /* one letter for each size */
    bool keeps_rank; /* the source's axes of size 1 stay */
} array;

static void add_axis(array *array, char name, int64_t size)
{
    json_array_append_new(array->shape, json_integer(size));
    g_string_append_c(array->names, name == 'I' ? 'Q' : name);
}

/* ---- The axes that count pages ---- */

/* Only the first page of an array has a description; one of a single page may be anywhere. */
static int64_t described_pages(const ht_tiff_layout *layout, const ht_tiff_output *image)
{
    int64_t pages = ht_tiff_layer_pages(image->pixels);
    const ht_tiff_output *end = layout->images + layout->image_count;
    for (image++; image < end && !ht_tiff_origin_metadata(image->target)->description; image++)
        pages += ht_tiff_layer_pages(image->pixels);
    return pages;
}

/* For pages that were read one by one, this keeps the source's axes if they still add up to the
 * pages. */
static bool keep_page_axes(array *array, const json_t *facts, const ht_input *origin, int64_t pages)
{
    const ht_tiff_metadata *source = ht_tiff_metadata_of(origin);
    const json_t *shape = json_object_get(facts, "shape");
    const char *names = json_string_value(json_object_get(facts, "axes"));
    int64_t count = (int64_t)json_array_size(shape) - (source->samples > 1 ? 3 : 2);
    if (count < 0)
        return false;
    bool samples_last = source->samples > 1 && !source->planar;
    size_t x = json_array_size(shape) - 1 - samples_last;
    double product = 1;
    for (int64_t axis = 0; axis < count; axis++) {
        json_int_t size = json_integer_value(json_array_get(shape, axis));
        product *= (double)size;
        add_axis(array, names ? names[axis] : 'Q', size);
    }
    return json_integer_value(json_array_get(shape, x)) == origin->full_width &&
           json_integer_value(json_array_get(shape, x - 1)) == origin->full_height &&
           product == (double)pages;
}

/* Adds the source's axes that have this use, or one axis in their place if its size has changed. */
static void add_use(array *array, const ht_tiff_axes *axes, ht_tiff_use use, int64_t size)
{
    if (size != ht_tiff_axes_size(axes, use)) {
        if (size > 1)
            add_axis(array, HT_TIFF_USE_LETTERS[use], size);
        return;
    }
    for (int i = 0; i < axes->count; i++)
        if (axes->each[i].use == use)
            add_axis(array, axes->each[i].name, axes->each[i].size);
}

/* Adds the axes in the order that ht_tiff_axes_order gave the pages. */
static void add_stack_axes(array *array, const ht_tiff_output *image)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    const ht_tiff_axes *axes = source->axes;
    const int64_t sizes[] = {ht_tiff_layer_channels(image->pixels), image->target->image.depth,
                             image->target->image.frames};
    if (source->position == 0)
        add_use(array, axes, HT_USE_IMAGES, ht_tiff_axes_size(axes, HT_USE_IMAGES));
    for (int use = HT_USE_T; use >= HT_USE_C; use--)
        if (ht_tiff_axes_size(axes, use) == 1)
            add_use(array, axes, use, sizes[use]);
    bool added[HT_USE_T + 1] = {false};
    for (const ht_tiff_axis *axis = axes->each; axis < axes->each + axes->count; axis++) {
        if (axis->use == HT_USE_NONE && array->keeps_rank)
            add_axis(array, axis->name, 1);
        if (axis->use <= HT_USE_T && !added[axis->use])
            add_use(array, axes, axis->use, sizes[axis->use]);
        if (axis->use <= HT_USE_T)
            added[axis->use] = true;
    }
}

/* ---- The rest ---- */

static void add_plane_axes(array *array, const ht_tiff_layer *layer)
{
    const ht_tiff_storage *storage = layer->storage;
    for (const char *name = storage->samples == 1 ? "YX"
                            : storage->planar     ? "SYX"
                                                  : "YXS";
         *name; name++)
        add_axis(array, *name,
                 *name == 'X'   ? layer->width
                 : *name == 'Y' ? layer->height
                                : storage->samples);
}

/* The spacing goes under the keys that tifffile takes for OME, which our reader knows too. */
static void update_spacing(json_t *facts, const ht_tiff_output *image)
{
    static const char *const keys[][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                          {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                          {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
    const ht_target *target = image->target;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    for (int axis = 0; axis < 3; axis++) {
        bool is_stale =
            axis < 2 && json_object_get(facts, keys[axis][0]) && !ht_target_same_spacing(target);
        is_stale |= axis < 2 ? ht_target_has_new_pixel(target) : target->lineage.new_voxel;
        if (!is_stale && !source->private_spacing)
            continue;
        json_object_del(facts, keys[axis][0]);
        json_object_del(facts, keys[axis][1]);
        if (target->image.voxel[axis] > 0)
            json_object_set_new(facts, keys[axis][0], json_real(1e6 * target->image.voxel[axis]));
    }
    if (target->lineage.new_voxel) {
        json_object_del(facts, "spacing");
        json_object_del(facts, "unit");
    }
    if (target->lineage.new_interval) {
        static const char *const stale[] = {"finterval", "tunit", "TimeIncrement",
                                            "TimeIncrementUnit"};
        for (size_t i = 0; i < G_N_ELEMENTS(stale); i++)
            json_object_del(facts, stale[i]);
        if (target->frame_seconds > 0)
            json_object_set_new(facts, "TimeIncrement", json_real(target->frame_seconds));
    } else if (source->private_spacing && source->spacing[3] > 0) {
        json_object_set_new(facts, "TimeIncrement", json_real(source->spacing[3]));
        json_object_set_new(facts, "TimeIncrementUnit", json_string(source->spacing_units[3]));
    }
}

static void keep_essentials(json_t *facts)
{
    static const char kept[] = " axes spacing unit finterval tunit ";
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(facts, next, key, value)
    {
        g_autofree char *word = g_strconcat(" ", key, " ", NULL);
        if (!strstr(kept, word) && !g_str_has_prefix(key, "PhysicalSize") &&
            !g_str_has_prefix(key, "TimeIncrement") && !g_str_equal(key, "shape"))
            json_object_del(facts, key);
    }
}

/* Whether a stack that had no such description would be read as something else without one. */
static bool needs_description(const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    if (!source->axes)
        return false;
    if (image->storage.kind == HT_TIFF_SHAPED || ht_tiff_axes_size(source->axes, HT_USE_IMAGES) > 1)
        return true;
    bool was_guessed = target->origin->bits > 8 && image->storage.bits <= 8;
    return !source->description && ht_tiff_layer_pages(image->pixels) > 1 &&
           (target->image.frames > 1 || was_guessed || source->private_spacing);
}

/* Returns what the description is to say besides the shape, or NULL if there is to be none. */
static json_t *starting_facts(const ht_tiff_output *image, bool *was_shaped)
{
    const char *description = ht_tiff_origin_metadata(image->target)->description;
    json_t *facts = ht_tiff_load_shaped(description);
    *was_shaped = facts != NULL;
    if (!facts && needs_description(image)) {
        g_autofree char *text = description ? g_utf8_make_valid(description, -1) : NULL;
        return json_pack("{s[]ss*}", "shape", "description", text);
    }
    const char *names = json_string_value(json_object_get(facts, "axes"));
    if (!names || strlen(names) != json_array_size(json_object_get(facts, "shape")))
        json_object_del(facts, "axes");
    json_object_del(facts, "truncated");
    json_object_del(facts, "volumetric");
    return facts;
}

static void store(ht_tiff_ifd *directory, json_t *facts, const array *array,
                  const ht_tiff_output *image)
{
    json_object_set(facts, "shape", array->shape);
    if (json_object_get(facts, "axes") || strpbrk(array->names->str, HT_TIFF_USE_LETTERS "PMR"))
        json_object_set_new(facts, "axes", json_string(array->names->str));
    update_spacing(facts, image);
    if (image->storage.essential)
        keep_essentials(facts);
    char *text = json_dumps(facts, JSON_ENSURE_ASCII);
    if (text)
        ht_tiff_ifd_set_text(directory, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
}

bool ht_tiff_carry_shaped(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                          const ht_tiff_layer *layer)
{
    const ht_tiff_output *image = layer->image;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    bool was_shaped;
    json_auto_t *facts = starting_facts(image, &was_shaped);
    if (!facts)
        return false;
    /* The directories of masks and of a COG's levels would be counted as pages of the array. */
    if ((layout->swept && ht_tiff_has_mask(layout, image)) ||
        layout->request->options->pyramid == HT_PYRAMID_COG || source->position > 0)
        return true;
    json_auto_t *shape = json_array();
    g_autoptr(GString) names = g_string_new(NULL);
    array array = {shape, names, .keeps_rank = was_shaped};
    if (source->axes)
        add_stack_axes(&array, image);
    else if (!keep_page_axes(&array, facts, image->target->origin, described_pages(layout, image)))
        return true;
    add_plane_axes(&array, layer);
    store(directory, facts, &array, image);
    return true;
}
