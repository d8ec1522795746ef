#include "tiff/reader.h"

#include "tiff/image.h"

struct ht_tiff_reader {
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
    return g_steal_pointer(&reader);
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

const ht_tiff_image *ht_tiff_reader_image(const ht_tiff_reader *reader, int64_t index)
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
