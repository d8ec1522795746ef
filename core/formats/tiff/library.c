#include "formats/tiff/library.h"

#include <string.h>
#include <tiffio.h>

#include "codec/lerc.h"

struct ht_tiff_library {
    const ht_tiff_file *file;
    const ht_tiff_page *page;
    TIFF *tiff;
    uint64_t position;
    int64_t chunk;       /* being decoded, or -1 */
    char complaint[200]; /* the first */
};

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted)
{
    ht_tiff_library *library = handle;
    uint64_t size = library->file->size;
    int64_t bytes = MIN((int64_t)(size - MIN(library->position, size)), wanted);
    if (!ht_tiff_file_read(library->file, library->position, bytes, to, NULL))
        return 0;
    library->position += bytes;
    return bytes;
}

static toff_t size_of(thandle_t handle)
{
    return ((ht_tiff_library *)handle)->file->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    ht_tiff_library *library = handle;
    uint64_t from = whence == SEEK_SET   ? 0
                    : whence == SEEK_CUR ? library->position
                                         : size_of(handle);
    return library->position = from + offset;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static int note_error(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments)
{
    (void)tiff, (void)module;
    ht_tiff_library *library = user;
    if (!library->complaint[0])
        g_vsnprintf(library->complaint, sizeof library->complaint, format, arguments);
    return 1;
}

/* A JPEG may be smaller than its tile, so long as it covers the tile's part of the image. */
static bool covers_chunk(const ht_tiff_library *library, const char *size)
{
    const ht_tiff_page *page = library->page;
    char *end;
    int64_t width = g_ascii_strtoll(size, &end, 10);
    int64_t height = *end == 'x' ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
    int64_t across = ht_tiff_chunks_across(page);
    int64_t x = library->chunk % across * page->chunk_width;
    int64_t y = library->chunk / across % ht_tiff_chunks_down(page) * page->chunk_height;
    return width >= MIN(page->chunk_width, page->width - x) &&
           height >= MIN(page->chunk_height, page->height - y);
}

/* libtiff only warns where it makes up pixels for short or corrupt JPEG and fax data. */
static bool means_damage(const ht_tiff_library *library, const char *module, const char *text)
{
    static const char corrupt[] = "Corrupt JPEG data: ";
    if (g_str_has_prefix(text, "Improper JPEG strip/tile size") && strstr(text, "got "))
        return !covers_chunk(library, strstr(text, "got ") + 4);
    /* Sound encoders leave a few bytes of padding; many mean that decoding lost its way. */
    if (g_str_has_prefix(text, corrupt) && strstr(text, "extraneous"))
        return g_ascii_strtoll(text + strlen(corrupt), NULL, 10) > 8;
    return (module && g_str_has_prefix(module, "Fax")) || g_str_has_prefix(text, corrupt) ||
           strstr(text, "Premature");
}

static int note_warning(TIFF *tiff, void *user, const char *module, const char *format,
                        va_list arguments)
{
    (void)tiff;
    ht_tiff_library *library = user;
    if (library->chunk < 0 || library->complaint[0])
        return 1;
    g_vsnprintf(library->complaint, sizeof library->complaint, format, arguments);
    if (!means_damage(library, module, library->complaint))
        library->complaint[0] = '\0';
    return 1;
}

static bool conclude(ht_tiff_library *library, bool succeeded, GError **error)
{
    if (succeeded && !library->complaint[0])
        return true;
    g_autofree char *text = g_utf8_make_valid(g_strdelimit(library->complaint, "\n", ' '), -1);
    if (g_str_has_prefix(text, "Unsupported JPEG"))
        return ht_fail(error, HT_FAILED,
                       "the installed libtiff reads neither lossless nor 12-bit JPEG (%s); convert "
                       "the file to another compression first",
                       text);
    return ht_fail(error, HT_FAILED, "the data is truncated or damaged (%s)",
                   text[0] ? text : "it does not decode");
}

static bool is_logarithmic(const ht_tiff_page *page)
{
    return page->compression == COMPRESSION_SGILOG || page->compression == COMPRESSION_SGILOG24;
}

static ht_tiff_library *open_page(const ht_tiff_file *file, const ht_tiff_page *page,
                                  GError **error)
{
    ht_tiff_library *library = g_new(ht_tiff_library, 1);
    *library = (ht_tiff_library){.file = file, .page = page, .chunk = -1};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, library);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, library);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, HT_TIFF_MAX_WHOLE_BYTES + (256 << 20));
    /* No first directory, no mapping, no chopping, and block offsets only on demand. */
    library->tiff = TIFFClientOpenExt("file", "rhmcO", library, read_bytes, read_bytes, seek,
                                      close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!library->tiff || !TIFFSetSubDirectory(library->tiff, page->directory)) {
        conclude(library, false, error);
        ht_tiff_library_free(library);
        return NULL;
    }
    if (page->compression == COMPRESSION_JPEG && page->photometric == PHOTOMETRIC_YCBCR &&
        !page->planar)
        TIFFSetField(library->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    /* The page may know better than the tag, by which libtiff would expect subsampled planes. */
    if (page->compression == COMPRESSION_JPEG && page->planar)
        TIFFSetField(library->tiff, TIFFTAG_PHOTOMETRIC, page->photometric);
    if (is_logarithmic(page))
        TIFFSetField(library->tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_8BIT);
    library->complaint[0] = '\0'; /* about tags that do not matter */
    return library;
}

ht_tiff_library *ht_tiff_library_open(const ht_tiff_file *file, const ht_tiff_page *page,
                                      GError **error)
{
    ht_tiff_library *library = open_page(file, page, error);
    if (!library)
        return NULL;
    /* Buffers are sized by our reading of the directory, so libtiff's must be the same. */
    TIFF *tiff = library->tiff;
    uint64_t bytes = page->tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    uint64_t line_bytes = ht_tiff_line_bytes(page);
    if (!TIFFIsTiled(tiff) == !page->tiled && bytes == line_bytes * ht_tiff_chunk_lines(page, 0) &&
        (page->tiled || TIFFScanlineSize64(tiff) <= line_bytes))
        return library;
    ht_tiff_library_free(library);
    ht_fail(error, HT_FAILED, "the file is damaged: its tags disagree on the size of a block");
    return NULL;
}

void ht_tiff_library_free(ht_tiff_library *library)
{
    if (library->tiff)
        TIFFClose(library->tiff);
    g_free(library);
}

bool ht_tiff_library_correct(const ht_tiff_file *file, ht_tiff_page *page, GError **error)
{
    if (is_logarithmic(page)) {
        page->bits = 8;
        page->format = SAMPLEFORMAT_UINT;
        if (page->photometric == PHOTOMETRIC_LOGLUV)
            page->samples = 3;
    }
    if (page->compression != COMPRESSION_OJPEG)
        return true;
    /* Its writers left out tags or filled them wrongly, and libtiff knows how. */
    ht_tiff_library *library = open_page(file, page, error);
    if (!library)
        return false;
    uint16_t planar = 0, across = 1, down = 1;
    TIFFGetField(library->tiff, TIFFTAG_PHOTOMETRIC, &page->photometric);
    TIFFGetFieldDefaulted(library->tiff, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
    TIFFGetFieldDefaulted(library->tiff, TIFFTAG_BITSPERSAMPLE, &page->bits);
    TIFFGetFieldDefaulted(library->tiff, TIFFTAG_PLANARCONFIG, &planar);
    if (ht_tiff_page_gives_ycbcr(page))
        TIFFGetFieldDefaulted(library->tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    page->planar = page->samples > 1 && planar == PLANARCONFIG_SEPARATE;
    page->subsampling[0] = across;
    page->subsampling[1] = down;
    ht_tiff_library_free(library);
    return true;
}

static bool decode_lerc(const ht_tiff_library *library, void *stored, int64_t stored_bytes,
                        void *to, GError **error)
{
    const ht_tiff_page *page = library->page;
    int added = LERC_ADD_COMPRESSION_NONE;
    TIFFGetField(library->tiff, TIFFTAG_LERC_ADD_COMPRESSION, &added);
    ht_compression wrapping = added == LERC_ADD_COMPRESSION_NONE   ? HT_COMPRESSION_NONE
                              : added == LERC_ADD_COMPRESSION_ZSTD ? HT_COMPRESSION_ZSTD
                                                                   : HT_COMPRESSION_DEFLATE;
    if (page->reversed_bits)
        TIFFReverseBits(stored, stored_bytes);
    ht_block_form form = {.compression = HT_COMPRESSION_LERC,
                          .width = page->chunk_width,
                          .height = ht_tiff_chunk_lines(page, library->chunk),
                          .bands = page->samples,
                          .type = ht_tiff_page_type(page),
                          .bits = page->bits};
    if (!ht_lerc_decode(&form, wrapping, (ht_bytes){stored, stored_bytes}, to, error))
        return false;
    /* libtiff swaps the samples before it gives them to LERC. */
    ht_tiff_file_to_host(library->file, to, form.height * form.width * form.bands, page->bits / 8);
    return true;
}

bool ht_tiff_library_chunk(ht_tiff_library *library, int64_t chunk, void *stored,
                           int64_t stored_bytes, void *to, GError **error)
{
    const ht_tiff_page *page = library->page;
    int64_t bytes = ht_tiff_line_bytes(page) * ht_tiff_chunk_lines(page, chunk);
    library->chunk = chunk;
    if (page->compression == COMPRESSION_LERC && page->format == SAMPLEFORMAT_IEEEFP &&
        page->bits >= 32 && ht_tiff_chunk_samples(page) > 1)
        return decode_lerc(library, stored, stored_bytes, to, error);
    if (page->compression != COMPRESSION_OJPEG)
        return conclude(
            library, TIFFReadFromUserBuffer(library->tiff, chunk, stored, stored_bytes, to, bytes),
            error);
    tmsize_t got = page->tiled ? TIFFReadEncodedTile(library->tiff, chunk, to, bytes)
                               : TIFFReadEncodedStrip(library->tiff, chunk, to, bytes);
    return conclude(library, got == bytes, error);
}

bool ht_tiff_library_line(ht_tiff_library *library, int64_t chunk, int64_t line, void *to,
                          GError **error)
{
    int64_t down = ht_tiff_chunks_down(library->page);
    int64_t row = chunk % down * library->page->chunk_height + line;
    library->chunk = chunk;
    return conclude(library, TIFFReadScanline(library->tiff, to, row, chunk / down) > 0, error);
}
