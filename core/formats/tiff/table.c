/* The TIFF format's table of functions. */
#include "formats/tiff/table.h"

#include "base/cache_key.h"
#include "formats/tiff/provenance.h"
#include "formats/tiff/writer.h"

enum { BLOCKS_AT_ONCE = 512, MOST_DIRECTORIES = 1 << 22 };

/* From the first directory and the file's size: a guess, but a cheap one. */
static double pixel_bytes(const char *path)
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
    return MAX(bits / 8, (double)file.size);
}

static bool holds_blocks(const ht_tiff_file *file, const ht_tiff_directory *directory)
{
    bool tiled = ht_tiff_directory_find(directory, TIFFTAG_TILEOFFSETS).count > 0;
    ht_tiff_entry offsets =
        ht_tiff_directory_find(directory, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    ht_tiff_entry sizes =
        ht_tiff_directory_find(directory, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    for (int64_t first = 0; first < offsets.count; first += BLOCKS_AT_ONCE) {
        uint64_t offset[BLOCKS_AT_ONCE], size[BLOCKS_AT_ONCE];
        int64_t count = MIN(BLOCKS_AT_ONCE, offsets.count - first);
        if (!ht_tiff_file_integers(file, &offsets, first, count, offset, NULL) ||
            !ht_tiff_file_integers(file, &sizes, first, count, size, NULL))
            return false;
        for (int64_t i = 0; i < count; i++)
            if (!ht_tiff_file_holds(file, offset[i], size[i], NULL))
                return false;
    }
    return true;
}

/* The fingerprint lies at the start, so it would outlive a copy that broke off. */
static bool is_whole(ht_tiff_file *file)
{
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(waiting, file->first_directory);
    for (guint i = 0; i < waiting->len; i++) {
        g_auto(ht_tiff_directory) directory = {0};
        if (!ht_tiff_directory_read(file, g_array_index(waiting, uint64_t, i), &directory, NULL) ||
            !holds_blocks(file, &directory))
            return false;
        int64_t levels = ht_tiff_directory_find(&directory, TIFFTAG_SUBIFD).count;
        if (waiting->len + levels > MOST_DIRECTORIES)
            return false;
        for (int64_t level = 0; level < levels; level++) {
            uint64_t offset = ht_tiff_directory_integer(file, &directory, TIFFTAG_SUBIFD, level, 0);
            g_array_append_val(waiting, offset);
        }
        if (directory.next)
            g_array_append_val(waiting, directory.next);
    }
    return true;
}

static char *provenance(const char *path, bool *whole)
{
    ht_tiff_file file = {0};
    g_auto(ht_tiff_directory) first = {0};
    const char *text = NULL;
    bool found = ht_tiff_file_open(&file, path, NULL) &&
                 ht_tiff_directory_read(&file, file.first_directory, &first, NULL) &&
                 ht_tiff_load_provenance(&file, &first, &text, NULL) && text;
    char *copy = found ? g_strdup(text) : NULL;
    *whole = found && is_whole(&file);
    ht_tiff_file_close(&file);
    return copy;
}

static ht_reader *open_reader(const ht_location *location, const ht_source_options *options,
                              const ht_reader *main, GError **error)
{
    const void *beside = main && main->format == &ht_tiff_format ? main : NULL;
    return (ht_reader *)ht_tiff_reader_open_beside(beside, location->path, options, error);
}

static const ht_input *image(const ht_reader *reader, int64_t index)
{
    return ht_tiff_reader_image((const ht_tiff_reader *)reader, index);
}

static json_t *report(const ht_reader *reader)
{
    return ht_tiff_reader_report((const ht_tiff_reader *)reader);
}

static void identify(const ht_reader *reader, GArray *key)
{
    const struct stat *of = ht_tiff_reader_status((const ht_tiff_reader *)reader);
    HT_CACHE_KEY_ADD(key, (double)of->st_dev, (uint32_t)of->st_ino,
                     (uint32_t)((uint64_t)of->st_ino >> 32), (double)of->st_size,
                     (double)of->st_ctim.tv_sec, (double)of->st_ctim.tv_nsec);
}

static bool unchanged(const ht_reader *reader, GError **error)
{
    return ht_tiff_reader_unchanged((const ht_tiff_reader *)reader, error);
}

static void close_reader(ht_reader *reader)
{
    ht_tiff_reader_free((ht_tiff_reader *)reader);
}

static ht_writer *create(const ht_write_request *request, GError **error)
{
    return (ht_writer *)ht_tiff_writer_new(request, error);
}

static const ht_sink *sink(const ht_writer *writer, int64_t index, bool mask)
{
    const ht_tiff_writer *self = (const ht_tiff_writer *)writer;
    return mask ? ht_tiff_writer_mask(self, index) : ht_tiff_writer_pixels(self, index);
}

static int depth(const ht_writer *writer, int64_t index)
{
    return ht_tiff_writer_depth((const ht_tiff_writer *)writer, index);
}

static json_t *explain(const ht_writer *writer)
{
    return ht_tiff_writer_report((const ht_tiff_writer *)writer);
}

static bool begin(ht_writer *writer, GError **error)
{
    return ht_tiff_writer_open((ht_tiff_writer *)writer, error);
}

static bool finish(ht_writer *writer, GError **error)
{
    return ht_tiff_writer_finish((ht_tiff_writer *)writer, error);
}

static bool commit(ht_writer *writer, GError **error)
{
    return ht_tiff_writer_publish((ht_tiff_writer *)writer, error);
}

static void free_writer(ht_writer *writer)
{
    ht_tiff_writer_free((ht_tiff_writer *)writer);
}

static const char *const usual_endings[] = {".tif", ".tiff", NULL};
static const char *const rare_endings[] = {".btf",  ".tf2",   ".tf8",     ".svs",
                                           ".gtif", ".gtiff", ".geotiff", NULL};
static const char *const vendor_endings[] = {".ndpi", ".scn",  ".bif", ".qptiff",
                                             ".lsm",  ".ptif", ".stk", NULL};

const ht_format ht_tiff_format = {
    .name = "TIFF",
    .endings = {usual_endings, rare_endings, vendor_endings, ".ome.tif"},
    .open = open_reader,
    .image = image,
    .report = report,
    .identify = identify,
    .unchanged = unchanged,
    .close = close_reader,
    .guess_bytes = pixel_bytes,
    .create = create,
    .sink = sink,
    .depth = depth,
    .explain = explain,
    .begin = begin,
    .finish = finish,
    .commit = commit,
    .free = free_writer,
    .provenance = provenance};
