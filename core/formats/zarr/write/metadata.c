/* The group has NGFF 0.5 under the attribute "ome": the levels and their voxel sizes in
 * "multiscales", the channels in "omero", and "image-label" for classes. What NGFF has no place for
 * goes in halotile's own attribute, which read/describe.c reads back. */
#include "formats/zarr/write/metadata.h"

#include <math.h>

#include "base/image.h"
#include "base/map.h"
#include "base/type.h"
#include "formats/target.h"
#include "formats/zarr/node.h"

enum { HIGHEST_GZIP_LEVEL = 9 };

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static json_t *axis_name(ht_axis axis)
{
    return json_stringn(&HT_ZARR_AXIS_NAMES[axis], 1);
}

/* Takes over a value for each axis, and lists those of the arrays' dimensions, in their order. */
static json_t *by_dimension(const ht_zarr_layout *layout, json_t *const values[HT_AXES])
{
    json_t *list = json_array();
    for (int i = 0; i < HT_AXES; i++) {
        json_auto_t *value = values[ht_zarr_dimension_order[i]];
        if (layout->present[ht_zarr_dimension_order[i]])
            json_array_append(list, value);
    }
    return list;
}

/* ---- Arrays ---- */

static json_t *named(const char *name, json_t *configuration)
{
    return json_pack("{ss so*}", "name", name, "configuration", configuration);
}

static json_t *bytes_codec(int byte_order)
{
    return named("bytes",
                 json_pack("{ss}", "endian", byte_order == G_BIG_ENDIAN ? "big" : "little"));
}

/* NULL if there is none. */
static json_t *compressor(const ht_block_form *form)
{
    if (form->compression == HT_COMPRESSION_ZSTD)
        return named("zstd", json_pack("{si sb}", "level", form->level, "checksum", false));
    return form->gzip ? named("gzip",
                              json_pack("{si}", "level", CLAMP(form->level, 1, HIGHEST_GZIP_LEVEL)))
                      : NULL;
}

json_t *ht_zarr_array_metadata(const ht_zarr_layout *layout, const ht_zarr_level *level)
{
    json_t *shape[HT_AXES], *chunk[HT_AXES], *shard[HT_AXES], *names[HT_AXES];
    for (int axis = 0; axis < HT_AXES; axis++) {
        shape[axis] = json_integer(level->whole.end[axis]);
        chunk[axis] = json_integer(level->chunk[axis]);
        shard[axis] = json_integer(level->chunk[axis] * level->per_shard[axis]);
        names[axis] = axis_name(axis);
    }
    json_t *sharding =
        json_pack("{so s[oo*] s[oo] ss}", "chunk_shape", by_dimension(layout, chunk), "codecs",
                  bytes_codec(G_BYTE_ORDER), compressor(&level->form), "index_codecs",
                  bytes_codec(G_LITTLE_ENDIAN), named("crc32c", NULL), "index_location", "end");
    return json_pack(
        "{si ss so ss so so so s[o] so s{}}", "zarr_format", 3, "node_type", "array", "shape",
        by_dimension(layout, shape), "data_type", ht_facts(level->form.type)->name, "chunk_grid",
        named("regular", json_pack("{so}", "chunk_shape", by_dimension(layout, shard))),
        "chunk_key_encoding", named("default", json_pack("{ss}", "separator", "/")), "fill_value",
        ht_zarr_number(layout->fill), "codecs", named("sharding_indexed", sharding),
        "dimension_names", by_dimension(layout, names), "attributes");
}

/* ---- Space and time ---- */

/* Drops the last digits, which a change of unit spoils: 0.65 must not become 0.6499999999999999. */
static json_t *tidy(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.14g", number), NULL));
}

/* Carries the origin's steps and its position through the pipeline's crops and resizes. A position
 * is lost if the image was turned or mirrored, or has other planes than the origin. */
static void carry_axes(const ht_zarr_layout *layout, ht_zarr_axis axes[HT_AXES])
{
    const ht_target *target = layout->target;
    const ht_zarr_axis *old = layout->origin->axes;
    const ht_region now = ht_region_of(&target->image), then = ht_region_of(&target->origin->image);
    const double *map = target->lineage.map;
    bool is_upright = map[1] > 0 && map[5] > 0 && map[2] == 0 && map[4] == 0;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        axes[axis] = old[axis];
        if (axis <= HT_Y ? !is_upright : now.end[axis] != then.end[axis] || target->some_planes)
            axes[axis].start = 0;
    }
    if (target->lineage.new_voxel)
        axes[HT_Z] = (ht_zarr_axis){.step = 1};
    if (target->lineage.new_interval)
        axes[HT_T] = (ht_zarr_axis){.step = 1};
    if (!is_upright) {
        ht_map_respace(map, &axes[HT_X].step, &axes[HT_Y].step);
        return;
    }
    /* The map is of pixels' corners, and `start` of their centres. */
    axes[HT_X].start += (map[0] + (map[1] - 1) / 2) * old[HT_X].step;
    axes[HT_Y].start += (map[3] + (map[5] - 1) / 2) * old[HT_Y].step;
    axes[HT_X].step *= map[1];
    axes[HT_Y].step *= map[5];
}

/* The axes of level 0. A step that halotile knows in metres or seconds takes the origin's unit. */
static void find_axes(const ht_zarr_layout *layout, ht_zarr_axis axes[HT_AXES])
{
    const ht_target *target = layout->target;
    for (int axis = 0; axis < HT_AXES; axis++)
        axes[axis] = (ht_zarr_axis){.step = 1};
    if (layout->origin && !target->lineage.resliced)
        carry_axes(layout, axes);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        ht_zarr_axis *own = &axes[axis];
        double step = axis == HT_T ? target->frame_seconds : target->image.voxel[axis];
        bool has_unit = ht_zarr_unit_size(own->unit, axis) > 0;
        if (!(isnormal(step) && step > 0))
            continue;
        if (!has_unit)
            *own = (ht_zarr_axis){.unit = axis == HT_T ? "second" : "micrometer"};
        own->step = copysign(step / ht_zarr_unit_size(own->unit, axis), own->step);
    }
}

/* A mean lies at the centre of the samples under it, and `nearest` takes the first of them. */
static json_t *describe_level(const ht_zarr_layout *layout, const ht_zarr_axis *axes, int number)
{
    json_t *steps[HT_AXES], *starts[HT_AXES];
    for (int axis = 0; axis < HT_AXES; axis++) {
        double factor = axis <= HT_Y ? ldexp(1, number) : 1;
        steps[axis] = tidy(axes[axis].step * factor);
        starts[axis] =
            tidy(axes[axis].start + (layout->nearest ? 0 : (factor - 1) / 2 * axes[axis].step));
    }
    return json_pack("{so s[{ss so} {ss so}]}", "path", json_sprintf("%d", number),
                     "coordinateTransformations", "type", "scale", "scale",
                     by_dimension(layout, steps), "type", "translation", "translation",
                     by_dimension(layout, starts));
}

static json_t *describe_multiscale(const ht_zarr_layout *layout)
{
    static const char *const types[HT_AXES] = {"space", "space", "space", "time", "channel"};
    ht_zarr_axis axes[HT_AXES];
    json_t *described[HT_AXES], *levels = json_array();
    find_axes(layout, axes);
    for (int axis = 0; axis < HT_AXES; axis++)
        described[axis] = json_pack("{so ss ss*}", "name", axis_name(axis), "type", types[axis],
                                    "unit", axes[axis].unit);
    for (int number = 0; number < layout->level_count; number++)
        json_array_append_new(levels, describe_level(layout, axes, number));
    g_autofree char *name = g_path_get_basename(layout->request->path);
    return json_pack("{so so so ss s{ss}}", "name", text_or_null(name), "axes",
                     by_dimension(layout, described), "datasets", levels, "type",
                     layout->nearest ? "nearest" : "mean", "metadata", "method", "halotile");
}

/* ---- Channels ---- */

static ht_band_label label_of(const ht_target *target, int band)
{
    return target->labels ? target->labels[band] : (ht_band_label){0};
}

/* NGFF needs a colour for every channel. */
static json_t *describe_colour(const ht_target *target, int band)
{
    static const char *const usual[] = {"FF0000", "00FF00", "0000FF", "FF00FF", "00FFFF", "FFFF00"};
    const ht_image *image = &target->image;
    const ht_band_label label = label_of(target, band);
    if (label.has_colour)
        return json_sprintf("%02X%02X%02X", label.colour[0], label.colour[1], label.colour[2]);
    bool is_white = band == image->alpha || image->bands - (image->alpha >= 0) == 1;
    return json_string(is_white ? "FFFFFF" : usual[band % G_N_ELEMENTS(usual)]);
}

/* The origin's range of contrast, if the band still measures the same on the same scale. */
static bool carry_window(const ht_zarr_layout *layout, int band, ht_zarr_spread *shown)
{
    const ht_target *target = layout->target;
    int source = ht_target_origin_band(target, band);
    if (!layout->origin || source < 0 || !target->lineage.same_meaning ||
        target->lineage.rescaled || (target->foreign && target->foreign[band].origin))
        return false;
    const json_t *window =
        json_object_get(json_array_get(layout->origin->channels, source), "window");
    *shown = (ht_zarr_spread){json_number_value(json_object_get(window, "start")),
                              json_number_value(json_object_get(window, "end"))};
    return shown->least < shown->greatest;
}

/* Viewers stretch the window from `start` to `end`. A type's full range would show most of a
 * microscope's images as black. */
static json_t *describe_window(const ht_zarr_sinks *sinks, int band)
{
    const ht_image *image = &sinks->layout->target->image;
    const ht_type_facts *facts = ht_facts(image->type);
    ht_zarr_spread shown;
    if (!carry_window(sinks->layout, band, &shown))
        shown = sinks->spreads[band];
    if (image->colour != HT_GRAY || !(shown.least < shown.greatest))
        shown = (ht_zarr_spread){0, image->white};
    double least = facts->is_float ? 0 : facts->lowest;
    return json_pack("{so so so so}", "min", ht_zarr_number(MIN(least, shown.least)), "max",
                     ht_zarr_number(MAX(image->white, shown.greatest)), "start",
                     ht_zarr_number(shown.least), "end", ht_zarr_number(shown.greatest));
}

static json_t *describe_channels(const ht_zarr_sinks *sinks)
{
    const ht_target *target = sinks->layout->target;
    json_t *channels = json_array();
    for (int band = 0; band < target->image.bands; band++)
        json_array_append_new(channels, json_pack("{so* so so sb}", "label",
                                                  text_or_null(label_of(target, band).name),
                                                  "color", describe_colour(target, band), "window",
                                                  describe_window(sinks, band), "active",
                                                  band != target->image.alpha));
    return json_pack("{so s{ss}}", "channels", channels, "rdefs", "model", "color");
}

/* NULL unless the image is classes. NGFF allows only integers in a label image. */
static json_t *describe_classes(const ht_target *target)
{
    const ht_image *image = &target->image;
    const uint16_t *palette = image->colour == HT_PALETTE ? target->palette : NULL;
    if ((!image->classes && !palette) || ht_facts(image->type)->is_float)
        return NULL;
    json_t *colours = palette ? json_array() : NULL;
    int count = palette ? 1 << target->palette_bits : 0;
    for (int value = 0; value < count; value++)
        /* Most of a 16-bit palette is black entries that only pad it. */
        if (value <= UINT8_MAX || palette[value] || palette[count + value] ||
            palette[2 * count + value])
            json_array_append_new(colours,
                                  json_pack("{si s[iiii]}", "label-value", value, "rgba",
                                            palette[value] >> 8, palette[count + value] >> 8,
                                            palette[2 * count + value] >> 8, UINT8_MAX));
    return json_pack("{so*}", "colors", colours);
}

/* ---- halotile's own attribute ---- */

static json_t *unless(double number, double usual)
{
    return number == usual ? NULL : ht_zarr_number(number);
}

static json_t *true_or_null(bool flag)
{
    return flag ? json_true() : NULL;
}

static json_t *describe_own(const ht_zarr_sinks *sinks)
{
    const ht_target *target = sinks->layout->target;
    const ht_image *image = &target->image;
    json_t *bands = json_array();
    for (int band = 0; band < image->bands; band++) {
        const ht_units *units = &image->units[band];
        const ht_band_label label = label_of(target, band);
        json_array_append_new(
            bands,
            json_pack("{so* so* so* so* so*}", "unit", text_or_null(label.unit), "scale",
                      unless(units->scale, 1), "offset", unless(units->offset, 0), "metres",
                      unless(units->metres, 0), "default_colour", true_or_null(!label.has_colour)));
    }
    return json_pack("{ss so* so* so* so* so* so sI so*}", "colour", ht_colour_name(image->colour),
                     "alpha", unless(image->alpha, -1), "premultiplied",
                     true_or_null(image->premultiplied), "categorical",
                     true_or_null(image->categorical), "white",
                     unless(image->white, ht_type_white(image->type)), "nodata",
                     image->has_nodata ? ht_zarr_number(image->nodata) : NULL, "bands", bands,
                     "shard_bytes", (json_int_t)ht_zarr_shards_bytes(sinks->shards), "pipeline",
                     text_or_null(sinks->layout->request->provenance));
}

json_t *ht_zarr_group_metadata(const ht_zarr_sinks *sinks)
{
    return json_pack("{si ss s{s{ss s[o] so so*} so}}", "zarr_format", 3, "node_type", "group",
                     "attributes", "ome", "version", "0.5", "multiscales",
                     describe_multiscale(sinks->layout), "omero", describe_channels(sinks),
                     "image-label", describe_classes(sinks->layout->target), HT_ZARR_OWN_ATTRIBUTE,
                     describe_own(sinks));
}
