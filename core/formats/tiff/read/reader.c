/* Opening reads the directories and describes every image, but decodes no pixels. One pool of
 * decoders serves all the images of a file, or of a set. */
#include "formats/tiff/read/reader.h"

#include "formats/tiff/series/contents.h"
#include "formats/tiff/set/locate.h"

void ht_tiff_close(ht_reader *base)
{
    ht_tiff_reader *reader = (ht_tiff_reader *)base;
    ht_tiff_pool_free(reader->pool);
    ht_tiff_contents_clear(&reader->contents);
    g_free(reader->images);
    g_free(reader->path);
    g_free(reader);
}

static bool open_images(ht_tiff_reader *reader, const ht_source_options *options, GError **error)
{
    ht_tiff_contents *contents = &reader->contents;
    reader->images = g_new0(ht_tiff_opened, contents->series->len);
    for (guint i = 0; i < contents->series->len; i++) {
        ht_tiff_opened *opened = &reader->images[i];
        opened->series = &g_array_index(contents->series, ht_tiff_series, i);
        opened->source = (ht_tiff_source){.path = reader->path,
                                          .file = &contents->file,
                                          .pool = reader->pool,
                                          .name_pages = contents->set || contents->pages->len > 1};
        if (!ht_tiff_image_open(opened, contents, options, error))
            return false;
    }
    return true;
}

static ht_tiff_reader *open_file(const char *path, const ht_source_options *options, bool alone,
                                 GError **error)
{
    ht_tiff_reader *reader = g_new0(ht_tiff_reader, 1);
    reader->path = g_strdup(path);
    reader->pool = ht_tiff_pool_new();
    reader->contents.alone = alone;
    bool opened = ht_tiff_contents_read(&reader->contents, path, options, error) &&
                  open_images(reader, options, error);
    if (!ht_tiff_file_is_sound(&reader->contents.file, error) || !opened) {
        ht_tiff_close(&reader->base);
        ht_fail_within(error, "%s", path);
        return NULL;
    }
    reader->base = (ht_reader){&ht_tiff_format, reader->contents.series->len};
    return reader;
}

/* Returns how many pages the file has if it does not say what they are, or else 0. */
static int64_t count_unnamed_pages(const ht_tiff_contents *contents)
{
    const ht_tiff_series *first = ht_tiff_series_at(contents, 0);
    if (contents->loose)
        return contents->series->len;
    bool unnamed =
        contents->series->len == 1 && first->axes && !ht_tiff_axes_are_named(first->axes);
    return unnamed ? ht_tiff_series_planes(first) : 0;
}

/* Changes `options` so that the file is read as `main` is. Returns false if their pages do not pair
 * up. */
static bool follow(const ht_tiff_contents *main, const ht_tiff_contents *own,
                   ht_source_options *options)
{
    const ht_tiff_series *model = ht_tiff_series_at(main, 0);
    int64_t pages = count_unnamed_pages(own);
    if (main->series->len > 1) {
        options->axes = HT_PAGES_APART;
        return own->series->len == 1 && ht_tiff_series_planes(model) == 1 &&
               ht_tiff_series_planes(ht_tiff_series_at(own, 0)) == main->series->len;
    }
    if (count_unnamed_pages(main) > 1 && own->series->len == 1) {
        options->axes = HT_PAGES_Z;
        if (model->frames == 1 && ht_tiff_series_at(own, 0)->frames == model->depth)
            return true;
    }
    if (pages < 2 ||
        (pages != model->depth * model->frames && pages != ht_tiff_series_planes(model)))
        return false;
    options->axes = HT_PAGES_ORDERED;
    ht_tiff_axes_order(model->axes, options->order);
    g_strreverse(options->order);
    options->channels = (int)(pages / (model->depth * model->frames));
    options->slices = (int)model->depth;
    return true;
}

ht_reader *ht_tiff_open(const ht_location *location, const ht_source_options *options,
                        const ht_reader *main, GError **error)
{
    ht_source_options changed = options ? *options : (ht_source_options){0};
    /* Only the user's own `axes = none` takes a file out of its set. */
    bool alone = changed.axes == HT_PAGES_APART;
    ht_tiff_reader *reader = open_file(location->path, &changed, alone, error);
    if (reader && main && main->format == &ht_tiff_format && changed.axes == HT_PAGES_AUTO &&
        follow(&((const ht_tiff_reader *)main)->contents, &reader->contents, &changed)) {
        ht_tiff_close(&reader->base);
        reader = open_file(location->path, &changed, alone, error);
    }
    return reader ? &reader->base : NULL;
}

const ht_input *ht_tiff_image(const ht_reader *base, int64_t index)
{
    return &((const ht_tiff_reader *)base)->images[index].image;
}

void ht_tiff_identify(const ht_reader *base, GArray *key)
{
    const ht_tiff_contents *contents = &((const ht_tiff_reader *)base)->contents;
    if (contents->set)
        ht_tiff_set_identify(contents->set, key);
    else
        ht_tiff_file_identify(&contents->file, key);
}

bool ht_tiff_unchanged(const ht_reader *base, GError **error)
{
    const ht_tiff_reader *reader = (const ht_tiff_reader *)base;
    if (reader->contents.set)
        return ht_tiff_set_unchanged(reader->contents.set, error);
    return ht_tiff_file_unchanged(&reader->contents.file, error) ||
           ht_fail_within(error, "%s", reader->path);
}

static double rest_of_set_bytes(const char *path)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    ht_tiff_companions(path, others);
    double bytes = 0;
    struct stat status;
    for (guint i = 0; i < others->len; i++)
        bytes += stat(others->pdata[i], &status) == 0 ? (double)status.st_size : 0;
    return bytes;
}

/* Only the first directory is read, so the file's size stands in for any further pages. */
double ht_tiff_guess_bytes(const char *path)
{
    static const int tags[] = {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_SAMPLESPERPIXEL,
                               TIFFTAG_BITSPERSAMPLE};
    ht_tiff_file file = {0};
    g_auto(ht_tiff_directory) first = {0};
    double bits = 1;
    if (ht_tiff_file_open(&file, path, NULL) &&
        ht_tiff_directory_read(&file, file.first_directory, &first, NULL))
        for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
            bits *= (double)ht_tiff_directory_integer(&file, &first, tags[i], 0, 1);
    ht_tiff_file_close(&file);
    bool may_be_set =
        first.count == 0 || ht_tiff_directory_find(&first, TIFFTAG_IMAGEDESCRIPTION).count > 0;
    return MAX(bits / 8, (double)file.size) + (may_be_set ? rest_of_set_bytes(path) : 0);
}
