/* libtiff reads the file through our callbacks, and is pointed straight at one directory. Its
 * messages are kept and never printed. Warnings that mean made-up pixels become errors. */
#include "formats/tiff/container/libtiff.h"

#include <string.h>
#include <tiffio.h>

#include "codec/lerc.h"

struct ht_tiff_libtiff {
    const ht_tiff_file *file;
    const ht_tiff_page *page;
    TIFF *tiff;
    uint64_t position;
    int64_t chunk;       /* being decoded, or -1 */
    char complaint[200]; /* the first error, or warning of damage */
};

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted)
{
    ht_tiff_libtiff *self = handle;
    uint64_t size = self->file->size;
    int64_t bytes = MIN((int64_t)(size - MIN(self->position, size)), wanted);
    if (!ht_tiff_file_read(self->file, self->position, bytes, to, NULL))
        return 0;
    self->position += bytes;
    return bytes;
}

static toff_t size_of(thandle_t handle)
{
    return ((ht_tiff_libtiff *)handle)->file->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    ht_tiff_libtiff *self = handle;
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->position : size_of(handle);
    return self->position = from + offset;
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
    ht_tiff_libtiff *self = user;
    if (!self->complaint[0])
        g_vsnprintf(self->complaint, sizeof self->complaint, format, arguments);
    return 1;
}

/* A JPEG may be smaller than its tile, so long as it covers the tile's part of the image. */
static bool covers_chunk(const ht_tiff_libtiff *self, const char *size)
{
    const ht_tiff_page *page = self->page;
    char *end;
    int64_t width = g_ascii_strtoll(size, &end, 10);
    int64_t height = *end == 'x' ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
    int64_t across = ht_tiff_chunks_across(page);
    int64_t x = self->chunk % across * page->chunk_width;
    int64_t y = self->chunk / across % ht_tiff_chunks_down(page) * page->chunk_height;
    return width >= MIN(page->chunk_width, page->width - x) &&
           height >= MIN(page->chunk_height, page->height - y);
}

/* libtiff only warns where it makes up pixels for short or corrupt JPEG and fax data. */
static bool means_damage(const ht_tiff_libtiff *self, const char *module, const char *text)
{
    static const char corrupt[] = "Corrupt JPEG data: ";
    if (g_str_has_prefix(text, "Improper JPEG strip/tile size") && strstr(text, "got "))
        return !covers_chunk(self, strstr(text, "got ") + 4);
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
    ht_tiff_libtiff *self = user;
    if (self->chunk < 0 || self->complaint[0])
        return 1;
    g_vsnprintf(self->complaint, sizeof self->complaint, format, arguments);
    if (!means_damage(self, module, self->complaint))
        self->complaint[0] = '\0';
    return 1;
}

static bool conclude(ht_tiff_libtiff *self, bool succeeded, GError **error)
{
    if (!ht_tiff_file_is_sound(self->file, error))
        return false;
    if (succeeded && !self->complaint[0])
        return true;
    g_autofree char *text = g_utf8_make_valid(g_strdelimit(self->complaint, "\n", ' '), -1);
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

static ht_tiff_libtiff *open_page(const ht_tiff_file *file, const ht_tiff_page *page,
                                  GError **error)
{
    ht_tiff_libtiff *self = g_new(ht_tiff_libtiff, 1);
    *self = (ht_tiff_libtiff){.file = file, .page = page, .chunk = -1};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, self);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, HT_TIFF_MAX_WHOLE_BYTES + (256 << 20));
    /* No first directory, no mapping, no chopping, and block offsets only on demand. */
    self->tiff = TIFFClientOpenExt("file", "rhmcO", self, read_bytes, read_bytes, seek,
                                   close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!self->tiff || !TIFFSetSubDirectory(self->tiff, page->directory)) {
        conclude(self, false, error);
        ht_tiff_libtiff_free(self);
        return NULL;
    }
    if (page->compression == COMPRESSION_JPEG && page->photometric == PHOTOMETRIC_YCBCR &&
        !page->planar)
        TIFFSetField(self->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    /* The page may know better than the tag, by which libtiff would expect subsampled planes. */
    if (page->compression == COMPRESSION_JPEG && page->planar)
        TIFFSetField(self->tiff, TIFFTAG_PHOTOMETRIC, page->photometric);
    if (is_logarithmic(page))
        TIFFSetField(self->tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_8BIT);
    self->complaint[0] = '\0'; /* about tags that do not matter */
    return self;
}

ht_tiff_libtiff *ht_tiff_libtiff_open(const ht_tiff_file *file, const ht_tiff_page *page,
                                      GError **error)
{
    ht_tiff_libtiff *self = open_page(file, page, error);
    if (!self)
        return NULL;
    /* Buffers are sized by our reading of the directory, so libtiff's must be the same. */
    TIFF *tiff = self->tiff;
    uint64_t bytes = page->tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    uint64_t line_bytes = ht_tiff_line_bytes(page);
    if (!TIFFIsTiled(tiff) == !page->tiled && bytes == line_bytes * ht_tiff_chunk_lines(page, 0) &&
        (page->tiled || TIFFScanlineSize64(tiff) <= line_bytes))
        return self;
    ht_tiff_libtiff_free(self);
    ht_fail(error, HT_FAILED, "the file is damaged: its tags disagree on the size of a block");
    return NULL;
}

void ht_tiff_libtiff_free(ht_tiff_libtiff *self)
{
    if (self->tiff)
        TIFFClose(self->tiff);
    g_free(self);
}

bool ht_tiff_libtiff_correct(const ht_tiff_file *file, ht_tiff_page *page, GError **error)
{
    if (is_logarithmic(page)) {
        page->bits = 8;
        page->format = SAMPLEFORMAT_UINT;
        if (page->photometric == PHOTOMETRIC_LOGLUV)
            page->samples = 3;
    }
    if (page->compression != COMPRESSION_OJPEG)
        return true;
    /* The programs that wrote old JPEG left out tags or filled them in wrongly. libtiff knows their
     * mistakes, so its reading is taken. */
    ht_tiff_libtiff *self = open_page(file, page, error);
    if (!self)
        return false;
    uint16_t planar = 0, across = 1, down = 1;
    TIFFGetField(self->tiff, TIFFTAG_PHOTOMETRIC, &page->photometric);
    TIFFGetFieldDefaulted(self->tiff, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
    TIFFGetFieldDefaulted(self->tiff, TIFFTAG_BITSPERSAMPLE, &page->bits);
    TIFFGetFieldDefaulted(self->tiff, TIFFTAG_PLANARCONFIG, &planar);
    if (ht_tiff_page_gives_ycbcr(page))
        TIFFGetFieldDefaulted(self->tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    page->planar = page->samples > 1 && planar == PLANARCONFIG_SEPARATE;
    page->subsampling[0] = across;
    page->subsampling[1] = down;
    ht_tiff_libtiff_free(self);
    return true;
}

static bool decode_lerc(const ht_tiff_libtiff *self, void *stored, int64_t stored_bytes, void *to,
                        GError **error)
{
    const ht_tiff_page *page = self->page;
    int added = LERC_ADD_COMPRESSION_NONE;
    TIFFGetField(self->tiff, TIFFTAG_LERC_ADD_COMPRESSION, &added);
    ht_compression wrapping = added == LERC_ADD_COMPRESSION_NONE   ? HT_COMPRESSION_NONE
                              : added == LERC_ADD_COMPRESSION_ZSTD ? HT_COMPRESSION_ZSTD
                                                                   : HT_COMPRESSION_DEFLATE;
    if (page->reversed_bits)
        TIFFReverseBits(stored, stored_bytes);
    ht_block_form form = {.compression = HT_COMPRESSION_LERC,
                          .width = page->chunk_width,
                          .height = ht_tiff_chunk_lines(page, self->chunk),
                          .bands = page->samples,
                          .type = ht_tiff_page_type(page),
                          .bits = page->bits};
    if (!ht_lerc_decode(&form, wrapping, (ht_bytes){stored, stored_bytes}, to, error))
        return false;
    /* libtiff swaps the samples before it gives them to LERC. */
    ht_tiff_file_to_host(self->file, to, form.height * form.width * form.bands, page->bits / 8);
    return true;
}

bool ht_tiff_libtiff_chunk(ht_tiff_libtiff *self, int64_t chunk, void *stored, int64_t stored_bytes,
                           void *to, GError **error)
{
    const ht_tiff_page *page = self->page;
    int64_t bytes = ht_tiff_line_bytes(page) * ht_tiff_chunk_lines(page, chunk);
    self->chunk = chunk;
    if (page->compression == COMPRESSION_LERC && page->format == SAMPLEFORMAT_IEEEFP &&
        page->bits >= 32 && ht_tiff_chunk_samples(page) > 1)
        return decode_lerc(self, stored, stored_bytes, to, error);
    if (page->compression != COMPRESSION_OJPEG)
        return conclude(self,
                        TIFFReadFromUserBuffer(self->tiff, chunk, stored, stored_bytes, to, bytes),
                        error);
    tmsize_t got = page->tiled ? TIFFReadEncodedTile(self->tiff, chunk, to, bytes)
                               : TIFFReadEncodedStrip(self->tiff, chunk, to, bytes);
    return conclude(self, got == bytes, error);
}

bool ht_tiff_libtiff_line(ht_tiff_libtiff *self, int64_t chunk, int64_t line, void *to,
                          GError **error)
{
    int64_t down = ht_tiff_chunks_down(self->page);
    int64_t row = chunk % down * self->page->chunk_height + line;
    self->chunk = chunk;
    return conclude(self, TIFFReadScanline(self->tiff, to, row, chunk / down) > 0, error);
}
