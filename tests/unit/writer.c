/* The writer's contract with the engine: any regions from any threads, and the limits of a file. */
#include <glib/gstdio.h>
#include <string.h>

#include "base/type.h"
#include "formats/tiff/metadata.h"
#include "formats/tiff/writer.h"
#include "threads.h"

enum { THREADS = 8 };

typedef struct fixture {
    char *folder, *path;
    ht_output_options options;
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
                            .lineage.map = {0, 1, 0, 0, 0, 1}};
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

static ht_tiff_writer *open_writer(const fixture *f)
{
    ht_tiff_writer *writer = ht_tiff_writer_new(&f->request, NULL);
    g_assert_true(writer && ht_tiff_writer_open(writer, NULL));
    return writer;
}

static void publish(ht_tiff_writer *writer)
{
    g_assert_true(ht_tiff_writer_finish(writer, NULL) && ht_tiff_writer_publish(writer, NULL));
}

static ht_view new_view(ht_type type, const ht_region *region, bool planar)
{
    return ht_view_dense(g_malloc0(ht_region_samples(region) * ht_facts(type)->bytes), type, region,
                         planar);
}

typedef struct piece {
    const ht_sink *sink;
    ht_view view;
} piece;

static void put_piece(void *data, void *user G_GNUC_UNUSED)
{
    const piece *part = data;
    g_assert_true(part->sink->put(part->sink, &part->view, NULL));
}

static void cut_at_random(GRand *random, GArray *pieces, const ht_sink *sink, const ht_view *whole)
{
    guint first = pieces->len;
    g_array_append_val(pieces, ((piece){sink, *whole}));
    for (int cuts = 0; cuts < 300; cuts++) {
        piece *old = &g_array_index(pieces, piece, g_rand_int_range(random, first, pieces->len));
        int axis = g_rand_int_range(random, HT_X, HT_Z + 1);
        ht_region rest = old->view.region;
        if (ht_extent(&rest, axis) < 2)
            continue;
        rest.start[axis] += g_rand_int_range(random, 1, (int)ht_extent(&rest, axis));
        old->view.region.end[axis] = rest.start[axis];
        g_array_append_val(pieces, ((piece){sink, ht_view_part(whole, &rest)}));
    }
}

static void assert_source_holds(const ht_source *source, const ht_view *expected)
{
    const ht_blocking *blocking = &source->blocking;
    const int64_t *end = source->whole.end;
    g_assert_cmpmem(end, sizeof source->whole.end, expected->region.end, sizeof source->whole.end);
    g_assert_false(blocking->planar && end[HT_BAND] > 1);
    ht_view found = new_view(source->type, &source->whole, true);
    for (int64_t z = 0; z < end[HT_Z]; z++)
        for (int64_t y = 0; y < end[HT_Y]; y += blocking->height)
            for (int64_t x = 0; x < end[HT_X]; x += blocking->width) {
                ht_region region = {
                    {x, y, z}, {x + blocking->width, y + blocking->height, z + 1, 1, end[HT_BAND]}};
                ht_view block = new_view(source->type, &region, false);
                g_assert_true(source->read(source, &block, NULL));
                ht_view_copy(&found, &block);
                g_free(block.data);
            }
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

    g_autoptr(ht_tiff_writer) writer = open_writer(f);
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(piece));
    cut_at_random(random, pieces, ht_tiff_writer_pixels(writer, 0), &pixels);
    cut_at_random(random, pieces, ht_tiff_writer_mask(writer, 0), &mask);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (guint i = 0; i < pieces->len; i++)
        g_ptr_array_add(items, &g_array_index(pieces, piece, i));
    run_on_threads(THREADS, put_piece, items, NULL);
    publish(writer);

    g_autoptr(ht_tiff_reader) reader =
        ht_tiff_reader_open(f->path, &(ht_source_options){.axes = HT_PAGES_Z}, NULL);
    g_assert_nonnull(reader);
    assert_source_holds(&ht_tiff_reader_image(reader, 0)->pixels, &pixels);
    assert_source_holds(ht_tiff_reader_image(reader, 0)->mask, &mask);
    g_free(pixels.data);
    g_free(mask.data);
}

/* Gives every sample of the sink's image the value at `sample`. */
static bool fill(const ht_sink *sink, ht_region region, ht_type type, void *sample, GError **error)
{
    return sink->put(sink, &(ht_view){.data = sample, .type = type, .region = region}, error);
}

static bool fill_pixels(const fixture *f, const ht_tiff_writer *writer, uint16_t value,
                        GError **error)
{
    return fill(ht_tiff_writer_pixels(writer, 0), ht_region_of(&f->target.image), HT_UINT16, &value,
                error);
}

static void test_too_wide(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.bits = 12;
    g_autoptr(ht_tiff_writer) fitting = open_writer(f), overflowing = open_writer(f);
    g_autoptr(GError) error = NULL;
    g_assert_true(fill_pixels(f, fitting, 4095, NULL));
    g_assert_false(fill_pixels(f, overflowing, 4096, &error));
    g_assert_error(error, ht_error_domain(), HT_TOO_WIDE);
}

static void test_incomplete(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_autoptr(ht_tiff_writer) writer = open_writer(f);
    g_assert_false(ht_tiff_writer_finish(writer, NULL));
    g_assert_false(g_file_test(f->path, G_FILE_TEST_EXISTS));
}

static void test_name_taken_meanwhile(fixture *f, const void *data G_GNUC_UNUSED)
{
    g_autoptr(ht_tiff_writer) writer = open_writer(f);
    g_assert_true(fill_pixels(f, writer, 1, NULL) && ht_tiff_writer_finish(writer, NULL));
    g_assert_true(g_file_set_contents(f->path, "theirs", -1, NULL));
    g_assert_false(ht_tiff_writer_publish(writer, NULL));
    g_autofree char *contents = NULL;
    g_assert_true(g_file_get_contents(f->path, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, "theirs");
}

static void test_idle_mask_is_left_out(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.masked = true;
    ht_region flat = ht_region_of(&f->target.image);
    flat.end[HT_BAND] = 1;
    g_autoptr(ht_tiff_writer) writer = open_writer(f);
    g_assert_true(fill_pixels(f, writer, 1, NULL));
    g_assert_true(fill(ht_tiff_writer_mask(writer, 0), flat, HT_UINT8, &(uint8_t){255}, NULL));
    publish(writer);
    g_autoptr(ht_tiff_reader) reader = ht_tiff_reader_open(f->path, &(ht_source_options){0}, NULL);
    g_assert_null(ht_tiff_reader_image(reader, 0)->mask);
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
    g_autoptr(ht_tiff_writer) writer = open_writer(f);
    ht_region region = ht_region_of(&f->target.image);
    for (int i = PAGES - 1; i >= 0; i--)
        g_assert_true(
            fill(ht_tiff_writer_pixels(writer, i), region, HT_UINT16, &(uint16_t){i / 2}, NULL));
    publish(writer);

    g_autoptr(ht_tiff_reader) reader =
        ht_tiff_reader_open(f->path, &(ht_source_options){.axes = HT_PAGES_APART}, NULL);
    g_assert_cmpint(ht_tiff_reader_count(reader), ==, PAGES);
    uint16_t last[] = {PAGES / 2 - 1, PAGES / 2 - 1, PAGES / 2 - 1};
    ht_view expected = ht_view_dense(last, HT_UINT16, &region, true);
    assert_source_holds(&ht_tiff_reader_image(reader, PAGES - 1)->pixels, &expected);
}

static bool plans_bigtiff(const fixture *f)
{
    g_autoptr(ht_tiff_writer) writer = ht_tiff_writer_new(&f->request, NULL);
    g_assert_nonnull(writer);
    json_t *report = ht_tiff_writer_report(writer);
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
    g_assert_null(ht_tiff_writer_new(&f->request, &error));
    g_assert_error(error, ht_error_domain(), HT_REFUSED);
}

static void test_imagej_is_never_bigtiff(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.image.depth = 30000; /* 6.3 GB */
    g_assert_true(plans_bigtiff(f));
    ht_tiff_metadata metadata = {.kind = HT_TIFF_IMAGEJ,
                                 .samples = 1,
                                 .description = "ImageJ=1.53",
                                 .full_width = f->target.image.width,
                                 .full_height = f->target.image.height};
    ht_input origin = {.image = f->target.image, .bits = 16, .metadata = &metadata};
    f->target.origin = &origin;
    g_assert_false(plans_bigtiff(f));
}

static void test_too_large_for_the_disk(fixture *f, const void *data G_GNUC_UNUSED)
{
    f->target.image.width = f->target.image.height = 1 << 23; /* 422 TB */
    f->options.tile_width = f->options.tile_height = 1 << 13;
    g_autoptr(ht_tiff_writer) writer = ht_tiff_writer_new(&f->request, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(ht_tiff_writer_open(writer, &error));
    g_assert_nonnull(strstr(error->message, "the disk has"));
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
    return g_test_run();
}
