#include "formats/tiff/reader.h"

#include "formats/tiff/image.h"
#include "formats/tiff/table.h"

struct ht_tiff_reader {
    ht_reader base;
    char *path;
    ht_tiff_contents contents;
    ht_tiff_pool *pool;
    ht_tiff_opened *images;
};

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
                                          .name_pages = contents->pages->len > 1};
        if (!ht_tiff_image_open(opened, contents, options, error))
            return false;
    }
    return true;
}

ht_tiff_reader *ht_tiff_reader_open(const char *path, const ht_source_options *options,
                                    GError **error)
{
    static const ht_source_options defaults;
    options = options ? options : &defaults;
    g_autoptr(ht_tiff_reader) reader = g_new0(ht_tiff_reader, 1);
    reader->path = g_strdup(path);
    reader->pool = ht_tiff_pool_new(&reader->contents.file);
    if (!ht_tiff_contents_read(&reader->contents, path, options, error) ||
        !open_images(reader, options, error)) {
        ht_fail_within(error, "%s", path);
        return NULL;
    }
    reader->base = (ht_reader){&ht_tiff_format, reader->contents.series->len};
    return g_steal_pointer(&reader);
}

/* How many pages the file has if it does not say what they are, or else 0. */
static int64_t count_unnamed_pages(const ht_tiff_contents *contents)
{
    const ht_tiff_series *first = ht_tiff_series_at(contents, 0);
    if (contents->loose)
        return contents->series->len;
    bool unnamed =
        contents->series->len == 1 && first->axes && !ht_tiff_axes_are_named(first->axes);
    return unnamed ? ht_tiff_series_planes(first) : 0;
}

/* Changes `options` so that the file is read as `main` is. False if their pages do not pair up. */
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

ht_tiff_reader *ht_tiff_reader_open_beside(const ht_tiff_reader *main, const char *path,
                                           const ht_source_options *options, GError **error)
{
    ht_tiff_reader *reader = ht_tiff_reader_open(path, options, error);
    ht_source_options changed = *options;
    if (!reader || !main || options->axes != HT_PAGES_AUTO ||
        !follow(&main->contents, &reader->contents, &changed))
        return reader;
    ht_tiff_reader_free(reader);
    return ht_tiff_reader_open(path, &changed, error);
}

void ht_tiff_reader_free(ht_tiff_reader *reader)
{
    if (!reader)
        return;
    ht_tiff_pool_free(reader->pool);
    ht_tiff_contents_clear(&reader->contents);
    g_free(reader->images);
    g_free(reader->path);
    g_free(reader);
}

int64_t ht_tiff_reader_count(const ht_tiff_reader *reader)
{
    return reader->contents.series->len;
}

const ht_input *ht_tiff_reader_image(const ht_tiff_reader *reader, int64_t index)
{
    return &reader->images[index].image;
}

const struct stat *ht_tiff_reader_status(const ht_tiff_reader *reader)
{
    return &reader->contents.file.status;
}

bool ht_tiff_reader_unchanged(const ht_tiff_reader *reader, GError **error)
{
    const struct stat *then = &reader->contents.file.status;
    struct stat now;
    if (fstat(reader->contents.file.descriptor, &now) == 0 && now.st_size == then->st_size &&
        now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return true;
    return ht_fail(error, HT_FAILED, "%s: the file changed while it was being read; run again",
                   reader->path);
}

json_t *ht_tiff_reader_report(const ht_tiff_reader *reader)
{
    return ht_tiff_report(&reader->contents, reader->images, ht_tiff_reader_count(reader));
}
