/* A TIFF with side files is open twice: in the TIFF reader for its pixels, and through GDAL for its
 * description and an external mask. Any other TIFF gets the TIFF reader itself. */
#include "base/image.h"
#include "formats/gis.h"
#include "formats/tiff/meta/metadata.h"
#include "formats/tiff/sides/sides.h"

typedef struct reader {
    ht_reader base;
    ht_reader *tiff, *gdal;
    GArray *sides;     /* of ht_side */
    GPtrArray *memory; /* blocks that are freed with the rest */
} reader;

static const ht_format format_with_sides;

static const reader *reader_of(const ht_reader *base)
{
    return (const reader *)base;
}

/* ---- The table ---- */

static const ht_input *image_at(const ht_reader *base, int64_t index)
{
    const ht_reader *tiff = reader_of(base)->tiff;
    return tiff->format->image(tiff, index);
}

static json_t *report(const ht_reader *base)
{
    const reader *self = reader_of(base);
    json_t *all = self->tiff->format->report(self->tiff), *names = json_array();
    for (guint i = 0; i < self->sides->len; i++) {
        g_autofree char *name =
            g_filename_display_basename(g_array_index(self->sides, ht_side, i).path);
        json_array_append_new(names, json_string(name));
    }
    json_object_set_new(all, "side_files", names);
    return all;
}

static void identify(const ht_reader *base, GArray *key)
{
    const reader *self = reader_of(base);
    self->tiff->format->identify(self->tiff, key);
    self->gdal->format->identify(self->gdal, key);
}

static bool unchanged(const ht_reader *base, GError **error)
{
    const reader *self = reader_of(base);
    return self->tiff->format->unchanged(self->tiff, error) &&
           self->gdal->format->unchanged(self->gdal, error);
}

static void close_reader(ht_reader *base)
{
    reader *self = (reader *)base;
    g_clear_pointer(&self->tiff, ht_reader_close);
    g_clear_pointer(&self->gdal, ht_reader_close);
    g_array_unref(self->sides);
    g_ptr_array_unref(self->memory);
    g_free(self);
}

static const ht_format format_with_sides = {.name = "TIFF",
                                            .image = image_at,
                                            .report = report,
                                            .identify = identify,
                                            .unchanged = unchanged,
                                            .close = close_reader};

/* ---- Opening ---- */

static bool has_overviews(const GArray *sides)
{
    for (guint i = 0; i < sides->len; i++)
        if (g_array_index(sides, ht_side, i).kind == HT_SIDE_OVERVIEWS)
            return true;
    return false;
}

/* Leaves out what the TIFF's own tags or pages take precedence over. */
static void drop_overruled(GArray *sides, const ht_input *own)
{
    for (guint i = sides->len; i-- > 0;) {
        const ht_side *side = &g_array_index(sides, ht_side, i);
        if (side->kind == HT_SIDE_OVERVIEWS || (side->kind == HT_SIDE_MASK && own->mask) ||
            (ht_side_only_places(side) && own->image.georeferenced))
            g_array_remove_index(sides, i);
    }
}

/* GDAL passes over a side file that it cannot read, which would lose a place or a mask unnoticed.
 */
static bool check_used(const char *path, const GArray *sides, const ht_input *seen, GError **error)
{
    for (guint i = 0; i < sides->len; i++) {
        const ht_side *side = &g_array_index(sides, ht_side, i);
        bool has_rpcs = ht_tiff_find(&ht_tiff_metadata_of(seen)->tags, HT_TAG_RPC) != NULL;
        const char *lost = side->kind == HT_SIDE_MASK && !seen->mask ? "a mask"
                           : side->kind == HT_SIDE_RPC && !has_rpcs  ? "RPCs"
                           : side->kind == HT_SIDE_WORLD && !ht_image_is_placed(&seen->image)
                               ? "a world file"
                               : NULL;
        if (lost)
            return ht_fail(error, HT_FAILED,
                           "%s: GDAL cannot read its side file %s as %s; mend it or remove it",
                           path, side->path, lost);
    }
    return true;
}

/* The images belong to the TIFF reader, which this one owns. They are changed where they lie, so
 * that its report shows the changes too. */
static void amend_images(reader *self, const ht_input *seen)
{
    for (int64_t i = 0; i < self->tiff->count; i++) {
        ht_input *own = (ht_input *)image_at(&self->base, i);
        ht_tiff_amend(own, seen, self->memory);
        const ht_tiff_metadata *metadata = ht_tiff_metadata_of(own);
        if (i > 0 || !seen->mask || own->mask || !metadata || metadata->series > 0 ||
            own->full_width != seen->image.width || own->full_height != seen->image.height)
            continue;
        ht_gdal_shrink_mask(self->gdal, own->image.width, own->image.height);
        own->mask = seen->mask;
        own->image.may_be_invalid = true;
    }
}

static bool add_sides(reader *self, const ht_location *location, ht_source_options options,
                      const ht_reader *main, GError **error)
{
    const ht_source_options for_gdal = {.nodata_choice = options.nodata_choice,
                                        .nodata = options.nodata,
                                        .unscale = options.unscale,
                                        .palette = HT_PALETTE_INDEX};
    self->gdal = ht_gdal_open_with_sides(location->path, &for_gdal, self->sides, error);
    if (!self->gdal)
        return false;
    const ht_input *own = image_at(&self->base, 0),
                   *seen = self->gdal->format->image(self->gdal, 0);
    if (!check_used(location->path, self->sides, seen, error))
        return false;
    if (ht_tiff_amend_options(&options, own, seen)) {
        ht_reader_close(self->tiff);
        if (!(self->tiff = ht_tiff_format.open(location, &options, main, error)))
            return false;
    }
    amend_images(self, seen);
    return true;
}

ht_reader *ht_tiff_open_with_sides(const ht_location *location, const ht_source_options *options,
                                   const ht_reader *main, GError **error)
{
    if (main && main->format == &format_with_sides)
        main = reader_of(main)->tiff;
    g_autoptr(GArray) sides = ht_tiff_sides_that_matter(location->path, false);
    g_autoptr(GError) cause = NULL;
    ht_reader *tiff = ht_tiff_format.open(location, options, main, &cause);
    /* The TIFF lacks that level, and only GDAL reads those of an .ovr. */
    if (!tiff && cause->code == HT_REFUSED && options->level > 0 && has_overviews(sides))
        return ht_gdal_open_with_sides(location->path, options, sides, error);
    if (!tiff) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    drop_overruled(sides, tiff->format->image(tiff, 0));
    if (sides->len == 0)
        return tiff;
    reader *self = g_new(reader, 1);
    *self = (reader){{&format_with_sides, tiff->count},
                     tiff,
                     .sides = g_steal_pointer(&sides),
                     .memory = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(ht_reader) made = &self->base;
    if (!add_sides(self, location, *options, main, error))
        return NULL;
    /* An .aux.xml can give each band its own nodata value, which only GDAL's reader can serve. */
    if (ht_gdal_has_several_nodata(self->gdal))
        return ht_gdal_open_with_sides(location->path, options, self->sides, error);
    self->base.count = self->tiff->count;
    return g_steal_pointer(&made);
}
