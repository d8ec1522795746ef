/* Builds the JSON that `halotile info` shows, under the keys that a TIFF's report has wherever they
 * mean the same. */
#include <math.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/report.h"
#include "formats/zarr/read/reader.h"

/* Jansson leaves the key out if the value is NULL. */
static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *unless_empty(json_t *value)
{
    if (json_object_size(value) + json_array_size(value) > 0)
        return value;
    json_decref(value);
    return NULL;
}

/* Has the width and height, and any other size that is not 1. */
static json_t *report_size(const int64_t size[HT_AXES])
{
    static const char *const keys[HT_AXES] = {"width", "height", "depth", "frames", "bands"};
    json_t *report = json_object();
    for (int axis = 0; axis < HT_AXES; axis++)
        if (axis <= HT_Y || size[axis] > 1)
            set(report, keys[axis], json_integer(size[axis]));
    return report;
}

static json_t *report_samples(const ht_input *input)
{
    const ht_image *image = &input->image;
    g_autofree char *axes =
        g_strconcat("xy", image->depth > 1 ? "z" : "", image->frames > 1 ? "t" : "", NULL);
    json_t *report =
        json_pack("{sI sI sI sI ss si ss si so ss}", "width", (json_int_t)image->width, "height",
                  (json_int_t)image->height, "depth", (json_int_t)image->depth, "frames",
                  (json_int_t)image->frames, "axes", axes, "bands", image->bands, "type",
                  ht_facts(image->type)->name, "bits", input->bits, "white",
                  ht_zarr_number(image->white), "colour", ht_colour_name(image->colour));
    if (image->alpha >= 0)
        set(report, "alpha",
            json_pack("{sisb}", "band", image->alpha + 1, "premultiplied", image->premultiplied));
    if (image->has_nodata)
        set(report, "nodata",
            isnan(image->nodata) ? json_string("nan") : ht_zarr_number(image->nodata));
    set(report, "mask", json_false());
    if (image->classes)
        set(report, "classes", json_true());
    json_t *scales = json_array(), *offsets = json_array();
    for (int band = 0; band < image->bands && image->scaled; band++) {
        json_array_append_new(scales, ht_zarr_number(image->units[band].scale));
        json_array_append_new(offsets, ht_zarr_number(image->units[band].offset));
    }
    set(report, "scale", unless_empty(scales));
    set(report, "offset", unless_empty(offsets));
    return report;
}

static void report_storage(json_t *report, const ht_zarr_reader *self)
{
    const ht_zarr_array *array = &self->array;
    int64_t chunk[HT_AXES], shard[HT_AXES];
    for (int axis = 0; axis < HT_AXES; axis++) {
        chunk[axis] = ht_zarr_size_along(&self->source.axes, array->chunk, axis);
        shard[axis] = chunk[axis] * ht_zarr_size_along(&self->source.axes, array->per_file, axis);
    }
    set(report, "layout", json_string(array->sharded ? "shards" : "chunks"));
    set(report, "block", report_size(chunk));
    if (array->sharded)
        set(report, "shard", report_size(shard));
    set(report, "compression",
        json_string(array->coding.compressor ? array->coding.compressor : "none"));
    set(report, "fill_value", ht_zarr_number(ht_sample_get(array->type, array->fill)));
}

static json_t *report_spacing(const ht_zarr_axis *axes)
{
    json_t *spacing = json_object();
    for (int axis = HT_X; axis <= HT_T; axis++)
        if (axes[axis].unit || axes[axis].step != 1)
            set(spacing, (const char[]){HT_ZARR_AXIS_NAMES[axis], '\0'},
                json_pack("{soss*}", "step", ht_zarr_number(axes[axis].step), "unit",
                          axes[axis].unit));
    return unless_empty(spacing);
}

/* The levels below the one that was opened, as far as they can be read. */
static json_t *report_levels(const ht_zarr_reader *self)
{
    json_t *levels = json_array();
    size_t count = json_array_size(json_object_get(self->multiscale, "datasets"));
    ht_region whole;
    for (size_t level = self->level + 1;
         level < count && ht_zarr_measure_level(self, level, &whole, NULL); level++) {
        whole.end[HT_T] = whole.end[HT_BAND] = 1;
        json_array_append_new(levels, report_size(whole.end));
    }
    return unless_empty(levels);
}

static json_t *report_label_images(const ht_zarr_reader *self)
{
    g_auto(ht_zarr_node) labels = {0};
    if (!self->multiscale || !ht_zarr_node_open_child(&labels, &self->group, "labels", NULL))
        return NULL;
    return json_incref(json_object_get(labels.ome, "labels"));
}

json_t *ht_zarr_report(const ht_reader *base)
{
    const ht_zarr_reader *self = (const ht_zarr_reader *)base;
    json_t *image = report_samples(&self->input);
    report_storage(image, self);
    set(image, "spacing", report_spacing(self->metadata.axes));
    set(image, "labels", unless_empty(ht_labels_report(&self->input)));
    if (self->input.frame_seconds > 0)
        set(image, "frame_seconds", ht_zarr_number(self->input.frame_seconds));
    set(image, "levels", report_levels(self));
    const char *ngff = ht_zarr_text(self->group.ome, "version");
    const json_t *own = json_object_get(self->group.attributes, HT_ZARR_OWN_ATTRIBUTE);
    return json_pack("{ss si ss* s[o] so* ss*}", "kind", self->multiscale ? "OME-Zarr" : "Zarr",
                     "zarr_version", self->node.version, "ngff_version",
                     ngff ? ngff : ht_zarr_text(self->multiscale, "version"), "images", image,
                     "label_images", report_label_images(self), "provenance",
                     ht_zarr_text(own, "pipeline"));
}
