/* What the formats promise as writers: they take any regions from any threads, keep to the limits
 * of a file, and write targets whose origin is no TIFF or is larger than they are. */
#include <glib/gstdio.h>
#include <png.h>
#include <string.h>
#include <tiffio.h>

#include "base/type.h"
#include "formats/formats.h"
#include "formats/tiff/meta/metadata.h"
#include "threads.h"

enum { THREADS = 8 };

typedef struct fixture {
    char *folder, *path;
    ht_output_options options;
    ht_input origin; /* it has no metadata, like a caller's buffer */
    ht_target target;
    ht_write_request request;
} fixture;

static void forbid_messages(void *user G_GNUC_UNUSED, ht_level level G_GNUC_UNUSED,
                            const char *text)
{
    g_error("%s", text);
}

static void set_up(fixture *f, const void *options)
{
    static const ht_log log = {.emit = forbid_messages};
    f->folder = g_dir_make_tmp("halotile-XXXXXX", NULL);
    f->path = g_build_filename(f->folder, "output.tif", NULL);
    f->options = options ? *(const ht_output_options *)options : (ht_output_options){0};
    f->target = (ht_target){.image = {.width = 211,
                                      .height = 167,
                                      .depth = 1,
                                      .frames = 1,
                                      .bands = 3,
                                      .type = HT_UINT16,
                                      .alpha = -1},
                            .bits = 16,
                            .origin = &f->origin,
                            .lineage.map = {0, 1, 0, 0, 0, 1}};
    f->origin = (ht_input){.image = f->target.image, .bits = 16, .orientation = 1};
    f->request = (ht_write_request){.path = f->path,
                                    .options = &f->options,
                                    .targets = &f->target,
                                    .target_count = 1,
                                    .log = &log};
}

/* The folder can be removed only if the writer has left nothing else in it. */
static void tear_down(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_unlink(f->path);
    g_assert_cmpint(g_rmdir(f->folder), ==, 0);
    g_free(f->path);
    g_free(f->folder);
}

static ht_writer *create_writer(const fixture *f, GError **error)
{
    return ht_format_to_write(f->path, NULL)->create(&f->request, error);
}

static ht_writer *open_writer(const fixture *f)
{
    ht_writer *writer = create_writer(f, NULL);
    g_assert_true(writer && writer->format->begin(writer, NULL));
    return writer;
}

static void publish(ht_writer *writer)
{
    g_assert_true(writer->format->finish(writer, NULL) && writer->format->commit(writer, NULL));
}

static ht_view new_view(ht_type type, const ht_region *region, bool planar)
{
    return ht_view_dense(g_malloc0(ht_region_samples(region) * ht_facts(type)->bytes), type, region,
                         planar);
}

typedef struct delivery {
    const ht_sink *sink;
    ht_view view;
} delivery;

static void deliver(void *data, void *user G_GNUC_UNUSED)
{
    const delivery *part = data;
    g_assert_true(part->sink->put(part->sink, &part->view, NULL));
}

static void cut_at_random(GRand *random, GArray *deliveries, const ht_sink *sink,
                          const ht_view *whole)
{
    guint first = deliveries->len;
    g_array_append_val(deliveries, ((delivery){sink, *whole}));
    for (int cuts = 0; cuts < 300; cuts++) {
        delivery *old =
            &g_array_index(deliveries, delivery, g_rand_int_range(random, first, deliveries->len));
        int axis = g_rand_int_range(random, HT_X, HT_Z + 1);
        ht_region rest = old->view.region;
        if (ht_extent(&rest, axis) < 2)
            continue;
        rest.start[axis] += g_rand_int_range(random, 1, (int)ht_extent(&rest, axis));
        old->view.region.end[axis] = rest.start[axis];
        g_array_append_val(deliveries, ((delivery){sink, ht_view_part(whole, &rest)}));
    }
}

static void read_plane(const ht_source *source, ht_region plane, const ht_view *to)
{
    const ht_blocking *blocking = &source->blocking;
    for (int64_t y = 0; y < source->whole.end[HT_Y]; y += blocking->height)
        for (int64_t x = 0; x < source->whole.end[HT_X]; x += blocking->width) {
            plane.start[HT_X] = x;
            plane.start[HT_Y] = y;
            plane.end[HT_X] = x + blocking->width;
            plane.end[HT_Y] = y + blocking->height;
            ht_view block = new_view(source->type, &plane, false);
            g_assert_true(source->read(source, &block, NULL));
            ht_view_copy(to, &block);
            g_free(block.data);
        }
}

/* `expected` is dense and planar. */
static void assert_source_holds(const ht_source *source, const ht_view *expected)
{
    const int64_t *end = source->whole.end;
    g_assert_cmpmem(end, sizeof source->whole.end, expected->region.end, sizeof source->whole.end);
    g_assert_cmpint(source->type, ==, expected->type);
    ht_view found = new_view(source->type, &source->whole, true);
    int64_t bands = source->blocking.planar ? 1 : end[HT_BAND];
    for (int64_t t = 0; t < end[HT_T]; t++)
        for (int64_t z = 0; z < end[HT_Z]; z++)
            for (int64_t band = 0; band < end[HT_BAND]; band += bands)
                read_plane(source,
                           (ht_region){{0, 0, z, t, band}, {0, 0, z + 1, t + 1, band + bands}},
                           &found);
    int64_t bytes = ht_region_samples(&source->whole) * ht_facts(source->type)->bytes;
    g_assert_cmpmem(found.data, bytes, expected->data, bytes);
    g_free(found.data);
}

static void test_any_regions(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    f->target.image.depth = f->options.pyramid == HT_PYRAMID_COG ? 1 : 3;
    f->target.masked = true;
    ht_region region = ht_region_of(&f->target.image), flat = region;
    flat.end[HT_BAND] = 1;
    ht_view pixels = new_view(HT_UINT16, &region, true), mask = new_view(HT_UINT8, &flat, true);
    for (int64_t i = 0; i < ht_region_samples(&region); i++)
        ((uint16_t *)pixels.data)[i] = g_rand_int(random);
    for (int64_t i = 0; i < ht_region_samples(&flat); i++)
        ((uint8_t *)mask.data)[i] = g_rand_boolean(random) ? 255 : 0;

    g_autoptr(ht_writer) writer = open_writer(f);
    g_autoptr(GArray) deliveries = g_array_new(false, false, sizeof(delivery));
    cut_at_random(random, deliveries, writer->format->sink(writer, 0, false), &pixels);
    cut_at_random(random, deliveries, writer->format->sink(writer, 0, true), &mask);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (guint i = 0; i < deliveries->len; i++)
        g_ptr_array_add(items, &g_array_index(deliveries, delivery, i));
    run_on_threads(THREADS, deliver, items, NULL);
    publish(writer);

    g_autoptr(ht_reader) reader = ht_tiff_format.open(
        &(ht_location){.path = f->path}, &(ht_source_options){.axes = HT_PAGES_Z}, NULL, NULL);
    g_assert_nonnull(reader);
    assert_source_holds(&reader->format->image(reader, 0)->pixels, &pixels);
    assert_source_holds(reader->format->image(reader, 0)->mask, &mask);
    g_free(pixels.data);
    g_free(mask.data);
}

/* Gives every sample of the sink's image the value at `sample`. */
static bool fill(const ht_sink *sink, ht_region region, ht_type type, void *sample, GError **error)
{
    return sink->put(sink, &(ht_view){.data = sample, .type = type, .region = region}, error);
}

static bool fill_pixels(const fixture *f, const ht_writer *writer, uint16_t value, GError **error)
{
    return fill(writer->format->sink(writer, 0, false), ht_region_of(&f->target.image), HT_UINT16,
                &value, error);
}

static void test_too_wide(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.bits = 12;
    g_autoptr(ht_writer) fitting = open_writer(f), overflowing = open_writer(f);
    g_autoptr(GError) error = NULL;
    g_assert_true(fill_pixels(f, fitting, 4095, NULL));
    g_assert_false(fill_pixels(f, overflowing, 4096, &error));
    g_assert_error(error, ht_error_domain(), HT_FAILED);
    g_assert_nonnull(strstr(error->message, f->path));
}

static void test_incomplete(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_autoptr(ht_writer) writer = open_writer(f);
    g_assert_false(writer->format->finish(writer, NULL));
    g_assert_false(g_file_test(f->path, G_FILE_TEST_EXISTS));
}

static void test_name_taken_meanwhile(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_autoptr(ht_writer) writer = open_writer(f);
    g_assert_true(fill_pixels(f, writer, 1, NULL) && writer->format->finish(writer, NULL));
    g_assert_true(g_file_set_contents(f->path, "theirs", -1, NULL));
    g_assert_false(writer->format->commit(writer, NULL));
    g_autofree char *contents = NULL;
    g_assert_true(g_file_get_contents(f->path, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, "theirs");
}

static void test_idle_mask_is_left_out(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.masked = true;
    ht_region flat = ht_region_of(&f->target.image);
    flat.end[HT_BAND] = 1;
    g_autoptr(ht_writer) writer = open_writer(f);
    g_assert_true(fill_pixels(f, writer, 1, NULL));
    g_assert_true(
        fill(writer->format->sink(writer, 0, true), flat, HT_UINT8, &(uint8_t){255}, NULL));
    publish(writer);
    g_autoptr(ht_reader) reader =
        ht_tiff_format.open(&(ht_location){.path = f->path}, &(ht_source_options){0}, NULL, NULL);
    g_assert_null(reader->format->image(reader, 0)->mask);
}

static void test_many_pages(fixture *f, const void *data G_GNUC_UNUSED)
{
    enum { PAGES = 70000 };
    f->target.image.width = f->target.image.height = 1;
    g_autofree ht_target *targets = g_new(ht_target, PAGES);
    for (int i = 0; i < PAGES; i++)
        targets[i] = f->target;
    f->request.targets = targets;
    f->request.target_count = PAGES;
    g_autoptr(ht_writer) writer = open_writer(f);
    ht_region region = ht_region_of(&f->target.image);
    for (int i = PAGES - 1; i >= 0; i--)
        g_assert_true(fill(writer->format->sink(writer, i, false), region, HT_UINT16,
                           &(uint16_t){i / 2}, NULL));
    publish(writer);

    g_autoptr(ht_reader) reader = ht_tiff_format.open(
        &(ht_location){.path = f->path}, &(ht_source_options){.axes = HT_PAGES_APART}, NULL, NULL);
    g_assert_cmpint(reader->count, ==, PAGES);
    uint16_t last[] = {PAGES / 2 - 1, PAGES / 2 - 1, PAGES / 2 - 1};
    ht_view expected = ht_view_dense(last, HT_UINT16, &region, true);
    assert_source_holds(&reader->format->image(reader, PAGES - 1)->pixels, &expected);
}

static bool plans_bigtiff(const fixture *f)
{
    g_autoptr(ht_writer) writer = create_writer(f, NULL);
    g_assert_nonnull(writer);
    json_t *report = writer->format->explain(writer);
    bool big = json_is_true(json_object_get(report, "bigtiff"));
    json_decref(report);
    return big;
}

static void test_bigtiff_from_worst_case(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.image.width = f->target.image.height = 25600; /* 3.9 GB */
    g_assert_false(plans_bigtiff(f));
    f->options.compression = HT_COMPRESSION_LZW; /* which can make noise larger */
    g_assert_true(plans_bigtiff(f));
    f->options.bigtiff = HT_BIGTIFF_NO;
    g_assert_false(plans_bigtiff(f));

    f->options.compression = HT_COMPRESSION_NONE;
    f->target.image.height *= 2;
    g_autoptr(GError) error = NULL;
    g_assert_null(create_writer(f, &error));
    g_assert_error(error, ht_error_domain(), HT_REFUSED);
}

static void test_imagej_is_never_bigtiff(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.image.depth = 30000; /* 6.3 GB */
    g_assert_true(plans_bigtiff(f));
    ht_tiff_metadata metadata = {.base = {&ht_tiff_format},
                                 .kind = HT_TIFF_IMAGEJ,
                                 .samples = 1,
                                 .description = "ImageJ=1.53"};
    f->origin.metadata = &metadata.base;
    f->origin.full_width = f->target.image.width;
    f->origin.full_height = f->target.image.height;
    g_assert_false(plans_bigtiff(f));
}

static void test_too_large_for_the_disk(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.image.width = f->target.image.height = 1 << 23; /* 422 TB */
    f->options.tile_width = f->options.tile_height = 1 << 13;
    g_autoptr(ht_writer) writer = create_writer(f, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(writer->format->begin(writer, &error));
    g_assert_nonnull(strstr(error->message, "the disk has"));
}

/* ---- Origins that are no TIFF, and parts of origins ---- */

static void rename_output(fixture *f, const char *name)
{
    g_unlink(f->path);
    g_free(f->path);
    f->request.path = f->path = g_build_filename(f->folder, name, NULL);
}

static void assert_png_holds(const char *path, const ht_view *expected)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    g_assert_true(png_image_begin_read_from_file(&image, path));
    ht_view found = new_view(expected->type, &expected->region, false);
    ht_view wanted = new_view(expected->type, &expected->region, false);
    int64_t bytes = ht_region_samples(&found.region) * ht_facts(found.type)->bytes;
    g_assert_cmpint(image.width, ==, found.region.end[HT_X]);
    g_assert_cmpint(PNG_IMAGE_SIZE(image), ==, bytes);
    g_assert_true(png_image_finish_read(&image, NULL, found.data, 0, NULL));
    ht_view_copy(&wanted, expected);
    g_assert_cmpmem(found.data, bytes, wanted.data, bytes);
    g_free(found.data);
    g_free(wanted.data);
}

static void assert_tiff_holds(const char *path, const ht_image *image, const ht_view *expected)
{
    g_autoptr(ht_reader) reader =
        ht_tiff_format.open(&(ht_location){.path = path}, &(ht_source_options){0}, NULL, NULL);
    g_assert_cmpint(reader->count, ==, 1);
    const ht_input *input = reader->format->image(reader, 0);
    const ht_tiff_metadata *metadata = ht_tiff_metadata_of(input);
    g_assert_cmpint(input->image.colour, ==, image->colour);
    g_assert_cmpint(metadata->photometric, !=, PHOTOMETRIC_MINISWHITE);
    g_assert_true(metadata->kind == HT_TIFF_OME || !strstr(path, ".ome."));
    assert_source_holds(&input->pixels, expected);
}

/* Writes noise as the target, and checks that the file has it, along the same axes, and is no
 * larger than its plan said. */
static void write_and_read_back(fixture *f, const char *name)
{
    rename_output(f, name);
    const ht_image *image = &f->target.image;
    ht_region region = ht_region_of(image);
    ht_view pixels = new_view(image->type, &region, true);
    for (int64_t i = 0; i < ht_region_samples(&region) * ht_facts(image->type)->bytes; i++)
        ((uint8_t *)pixels.data)[i] = g_test_rand_int();
    g_autoptr(ht_writer) writer = open_writer(f);
    json_auto_t *plan = writer->format->explain(writer);
    const ht_sink *sink = writer->format->sink(writer, 0, false);
    g_assert_true(sink->put(sink, &pixels, NULL));
    publish(writer);

    GStatBuf status;
    g_assert_cmpint(g_stat(f->path, &status), ==, 0);
    g_assert_cmpint(status.st_size, <=, json_integer_value(json_object_get(plan, "bytes")));
    if (g_str_has_suffix(name, ".png"))
        assert_png_holds(f->path, &pixels);
    else
        assert_tiff_holds(f->path, image, &pixels);
    g_free(pixels.data);
}

static void test_origin_is_no_tiff(fixture *f, const void *data G_GNUC_UNUSED)
{
    static const ht_image images[] = {
        {.depth = 1, .frames = 1, .bands = 3, .type = HT_UINT8, .colour = HT_RGB},
        {.depth = 1, .frames = 1, .bands = 1, .type = HT_UINT16},
        {.depth = 1, .frames = 1, .bands = 1, .type = HT_FLOAT32},
        {.depth = 3, .frames = 1, .bands = 1, .type = HT_UINT8},
        {.depth = 1, .frames = 4, .bands = 3, .type = HT_UINT8, .colour = HT_RGB},
        {.depth = 3, .frames = 2, .bands = 2, .type = HT_FLOAT32}};
    static const ht_format other_format;
    static const struct ht_metadata other_metadata = {&other_format};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        ht_image image = images[i];
        image.width = 37;
        image.height = 23;
        image.alpha = -1;
        f->origin.image = f->target.image = image;
        f->origin.bits = f->target.bits = 8 * ht_facts(image.type)->bytes;
        f->origin.metadata = i % 2 ? &other_metadata : NULL;
        f->target.lineage.same_meaning = true;
        write_and_read_back(f, "output.tif");
        write_and_read_back(f, "output.ome.tif");
        if (image.depth * image.frames == 1 && image.type != HT_FLOAT32)
            write_and_read_back(f, "output.png");
    }
}

/* A stack of four planes. The word "stale" or "zorigin" marks what is true only of certain ones. */
static ht_reader *open_stack(const char *first_description)
{
    g_autofree char *path = NULL;
    TIFF *tiff = TIFFFdOpen(g_file_open_tmp(NULL, &path, NULL), "test", "w");
    uint16_t samples[30 * 20] = {0};
    for (int page = 0; page < 4; page++) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 30);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 20);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, page ? "stale" : first_description);
        g_assert_cmpint(TIFFWriteEncodedStrip(tiff, 0, samples, sizeof samples), >, 0);
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    ht_reader *reader =
        ht_tiff_format.open(&(ht_location){.path = path}, &(ht_source_options){0}, NULL, NULL);
    g_unlink(path);
    return reader;
}

static bool speaks_of_planes(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize count = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &count, NULL));
    return memmem(bytes, count, "stale", strlen("stale")) ||
           memmem(bytes, count, "zorigin", strlen("zorigin"));
}

static void check_parts_of(fixture *f, const char *first_description)
{
    g_autoptr(ht_reader) reader = open_stack(first_description);
    const ht_input *origin = reader->format->image(reader, 0);
    f->target = (ht_target){
        .image = origin->image,
        .bits = 16,
        .origin = origin,
        .lineage = {.map = {0, 1, 0, 0, 0, 1}, .same_values = true, .same_meaning = true}};
    write_and_read_back(f, "whole.tif");
    g_assert_true(speaks_of_planes(f->path));

    static const char *const names[] = {"part.tif", "part.ome.tif", "part.png"};
    f->target.some_planes = true;
    for (int depth = 2; depth >= 1; depth--) {
        for (int i = 0; i < (depth == 1 ? 3 : 2); i++) {
            f->target.image.depth = depth;
            write_and_read_back(f, names[i]);
            g_assert_false(speaks_of_planes(f->path));
        }
        f->target.image.width = f->target.image.height = 9;
        f->target.lineage.map[0] = f->target.lineage.map[3] = 5;
    }
}

static void test_part_of_origin(fixture *f, const void *data G_GNUC_UNUSED)
{
    check_parts_of(f, "stale");
    check_parts_of(f, "{\"shape\": [4, 20, 30], \"axes\": \"ZYX\"}");
    check_parts_of(f, "ImageJ=1.53\nimages=4\nslices=4\nzorigin=3\n");
    check_parts_of(f, "<OME><Image ID='Image:0'><Pixels SizeX='30' SizeY='20' SizeZ='4'>"
                      "<Plane TheC='0' TheZ='0' TheT='0' DeltaTUnit='stale'/></Pixels></Image>"
                      "<ROI Name='stale'><Union><Point TheZ='3'/></Union></ROI></OME>");
}

static void add(const char *name, void (*test)(fixture *, const void *),
                const ht_output_options *options)
{
    g_autofree char *path = g_strconcat("/writer/", name, NULL);
    g_test_add(path, fixture, options, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("regions/tiles", test_any_regions, &(ht_output_options){.tile_width = 32});
    add("regions/direct", test_any_regions, &(ht_output_options){.strips = true});
    add("regions/lzw-strips", test_any_regions,
        &(ht_output_options){.strips = true, .compression = HT_COMPRESSION_LZW});
    add("regions/cog", test_any_regions,
        &(ht_output_options){
            .tile_width = 16, .pyramid = HT_PYRAMID_COG, .compression = HT_COMPRESSION_DEFLATE});
    add("regions/subifd", test_any_regions,
        &(ht_output_options){
            .tile_width = 48, .pyramid = HT_PYRAMID_SUBIFD, .compression = HT_COMPRESSION_ZSTD});
    add("too-wide", test_too_wide, NULL);
    add("incomplete", test_incomplete, NULL);
    add("name-taken-meanwhile", test_name_taken_meanwhile, NULL);
    add("idle-mask-is-left-out", test_idle_mask_is_left_out, NULL);
    add("many-pages", test_many_pages, NULL);
    add("bigtiff-from-worst-case", test_bigtiff_from_worst_case, NULL);
    add("imagej-is-never-bigtiff", test_imagej_is_never_bigtiff, NULL);
    add("too-large-for-the-disk", test_too_large_for_the_disk, NULL);
    add("origin-is-no-tiff", test_origin_is_no_tiff, NULL);
    add("part-of-origin", test_part_of_origin, NULL);
    return g_test_run();
}
