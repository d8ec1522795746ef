/* Turns the metadata into an ht_input. The steps between samples come from NGFF's transformations,
 * the channels from its "omero", and the rest from halotile's own attribute, if halotile wrote the
 * store. A fill value is an ordinary sample, and never means no data by itself. */
#include <math.h>
#include <string.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/zarr/read/reader.h"
#include "formats/zarr/table.h"

/* ---- Space and time ---- */

/* A list may have a scale and then a translation, each with a number for every dimension. */
static void transform(ht_zarr_axis *axis, const json_t *owner, int dimension, int rank)
{
    const json_t *list = json_object_get(owner, "coordinateTransformations");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *type = ht_zarr_text(item, "type");
        const json_t *numbers = type ? json_object_get(item, type) : NULL;
        double number = json_number_value(json_array_get(numbers, dimension));
        if (ht_zarr_says(item, "type", "translation") && json_array_size(numbers) == (size_t)rank) {
            axis->start += number;
        } else if (ht_zarr_says(item, "type", "scale")) {
            /* A step that cannot be read must not pass for one of 1 unit. */
            bool is_known = json_array_size(numbers) == (size_t)rank && isnormal(number);
            axis->unit = is_known ? axis->unit : NULL;
            axis->step *= is_known ? number : 1;
            axis->start *= is_known ? number : 1;
        }
    }
}

static void describe_space(ht_zarr_reader *self)
{
    const json_t *names = json_object_get(self->multiscale, "axes");
    const json_t *level =
        json_array_get(json_object_get(self->multiscale, "datasets"), self->level);
    ht_zarr_axis *axes = self->metadata.axes;
    ht_image *image = &self->input.image;
    for (int axis = 0; axis < HT_AXES; axis++) {
        int dimension = self->source.axes.dimension[axis];
        ht_zarr_axis *own = &axes[axis];
        *own = (ht_zarr_axis){.present = dimension >= 0, .step = 1};
        if (!own->present)
            continue;
        own->unit = ht_zarr_text(json_array_get(names, dimension), "unit");
        transform(own, level, dimension, self->array.rank);
        transform(own, self->multiscale, dimension, self->array.rank);
        /* `axes` in [source] may have made slices of time points, or the reverse. */
        bool is_other_kind = ht_zarr_unit_size(own->unit, axis == HT_T ? HT_Z : HT_T) > 0;
        if (is_other_kind || !isnormal(own->step) || !isfinite(own->start))
            *own = (ht_zarr_axis){.present = true, .step = 1};
        double size = fabs(own->step) * ht_zarr_unit_size(own->unit, axis);
        if (axis <= HT_T && isnormal(size))
            *(axis == HT_T ? &self->input.frame_seconds : &image->voxel[axis]) = size;
    }
    double aspect = image->voxel[HT_X] > 0 && image->voxel[HT_Y] > 0
                        ? image->voxel[HT_Y] / image->voxel[HT_X]
                        : fabs(axes[HT_Y].step / axes[HT_X].step);
    image->aspect = isnormal(aspect) && (image->voxel[HT_X] > 0 || aspect != 1) ? aspect : 0;
}

/* ---- Bands ---- */

static bool parse_colour(const char *text, uint8_t colour[3])
{
    guint64 value = 0;
    if (text && *text == '#')
        text++;
    if (!text || strlen(text) != 6 ||
        !g_ascii_string_to_unsigned(text, 16, 0, 0xffffff, &value, NULL))
        return false;
    for (int i = 0; i < 3; i++)
        colour[i] = value >> (16 - 8 * i);
    return true;
}

static void describe_bands(ht_zarr_reader *self, const json_t *extras)
{
    ht_image *image = &self->input.image;
    const json_t *channels = json_object_get(json_object_get(self->group.ome, "omero"), "channels");
    if (json_array_size(channels) == (size_t)image->bands)
        self->metadata.channels = channels;
    self->labels = g_new0(ht_band_label, image->bands);
    self->units = g_new(ht_units, image->bands);
    for (int band = 0; band < image->bands; band++) {
        const json_t *channel = json_array_get(self->metadata.channels, band);
        const json_t *extra = json_array_get(extras, band);
        const char *name = ht_zarr_text(channel, "label");
        ht_band_label *label = &self->labels[band];
        *label = (ht_band_label){.name = name && *name ? name : NULL,
                                 .unit = ht_zarr_text(extra, "unit")};
        label->has_colour = !json_is_true(json_object_get(extra, "default_colour")) &&
                            parse_colour(ht_zarr_text(channel, "color"), label->colour);
        if (label->name || label->unit || label->has_colour)
            self->input.labels = self->labels;
        double scale = json_number_value(json_object_get(extra, "scale"));
        self->units[band] =
            (ht_units){.scale = scale != 0 ? scale : 1,
                       .offset = json_number_value(json_object_get(extra, "offset")),
                       .metres = json_number_value(json_object_get(extra, "metres"))};
        image->scaled |= ht_units_are_packed(&self->units[band]);
    }
    image->units = self->units;
}

/* NGFF has no colour models. A slide or a photograph comes as three channels of bytes that are
 * shown in red, green and blue, and have no names of their own as a microscope's dyes do. */
static bool looks_like_rgb(const ht_zarr_reader *self)
{
    const ht_image *image = &self->input.image;
    if (image->bands != 3 || image->type != HT_UINT8 || image->classes)
        return false;
    if (!self->multiscale)
        return self->source.axes.dimension[HT_BAND] == self->array.rank - 1;
    for (int band = 0; band < 3; band++) {
        const ht_band_label *label = &self->labels[band];
        uint8_t pure[3] = {0};
        pure[band] = UINT8_MAX;
        if (!label->has_colour || memcmp(label->colour, pure, sizeof pure) != 0 ||
            !g_regex_match_simple("^([rgb]|red|green|blue|channel[ :\\d]*)?$",
                                  label->name ? label->name : "", G_REGEX_CASELESS, 0))
            return false;
    }
    return true;
}

static void describe_colours(ht_zarr_reader *self, const json_t *own)
{
    ht_image *image = &self->input.image;
    for (ht_colour colour = HT_RGB; colour <= HT_LAB; colour++)
        if (ht_zarr_says(own, "colour", ht_colour_name(colour)) && colour != HT_PALETTE &&
            image->bands >= ht_colour_bands(colour))
            image->colour = colour;
    if (!own && looks_like_rgb(self)) {
        image->colour = HT_RGB;
        self->input.labels = NULL;
    }
    double alpha = json_number_value(json_object_get(own, "alpha"));
    bool has_alpha = alpha >= ht_colour_bands(image->colour) && alpha < image->bands;
    image->alpha = has_alpha ? (int)alpha : -1;
    image->premultiplied = has_alpha && json_is_true(json_object_get(own, "premultiplied"));
}

/* ---- Values ---- */

static void describe_values(ht_zarr_reader *self, const json_t *own,
                            const ht_source_options *options)
{
    ht_image *image = &self->input.image;
    const ht_type_facts *facts = ht_facts(image->type);
    double white =
        options->white != 0 ? options->white : json_number_value(json_object_get(own, "white"));
    image->white = white > 0 ? white : self->array.boolean ? 1 : ht_type_white(image->type);
    image->bits = self->input.bits = self->array.boolean ? 1 : 8 * facts->bytes;
    image->classes = image->categorical = json_object_get(self->group.ome, "image-label") != NULL;
    image->categorical |= json_is_true(json_object_get(own, "categorical"));

    double nodata = options->nodata;
    bool is_stated = options->nodata_choice == HT_NODATA_AUTO
                         ? ht_zarr_number_from(json_object_get(own, "nodata"), &nodata)
                         : options->nodata_choice == HT_NODATA_VALUE;
    image->has_nodata =
        is_stated && (facts->is_float || ht_sample_round(image->type, nodata) == nodata);
    if (image->has_nodata)
        image->nodata =
            isfinite(nodata)
                ? ht_sample_round(image->type, CLAMP(nodata, facts->lowest, facts->highest))
                : nodata;
    image->may_be_invalid = facts->is_float || image->has_nodata;
}

bool ht_zarr_describe(ht_zarr_reader *reader, const ht_source_options *options, GError **error)
{
    const json_t *own = json_object_get(reader->group.attributes, HT_ZARR_OWN_ATTRIBUTE);
    ht_input *input = &reader->input;
    const int64_t *size = input->pixels.whole.end;
    ht_region full;
    if (!ht_zarr_measure_level(reader, 0, &full, error))
        return false;
    input->image = (ht_image){.width = size[HT_X],
                              .height = size[HT_Y],
                              .depth = size[HT_Z],
                              .frames = size[HT_T],
                              .bands = (int)size[HT_BAND],
                              .holds = reader->array.type,
                              .type = reader->array.type};
    input->full_width = full.end[HT_X];
    input->full_height = full.end[HT_Y];
    input->orientation = 1;
    reader->metadata.base.format = &ht_zarr_format;
    input->metadata = &reader->metadata.base;
    describe_space(reader);
    describe_values(reader, own, options);
    describe_bands(reader, json_object_get(own, "bands"));
    describe_colours(reader, own);
    return true;
}
