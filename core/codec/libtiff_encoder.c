/* libtiff has no call that compresses a bare block. So it is made to write a TIFF of one strip to
 * memory, and the strip is taken from behind the header. */
#include "codec/libtiff_encoder.h"

#include <fcntl.h>
#include <string.h>
#include <tiffio.h>

#include "base/type.h"
#include "codec/lerc.h"

static const int schemes[] = {
    [HT_COMPRESSION_LZW] = COMPRESSION_LZW,     [HT_COMPRESSION_PACKBITS] = COMPRESSION_PACKBITS,
    [HT_COMPRESSION_JPEG] = COMPRESSION_JPEG,   [HT_COMPRESSION_WEBP] = COMPRESSION_WEBP,
    [HT_COMPRESSION_LZMA] = COMPRESSION_LZMA,   [HT_COMPRESSION_LERC] = COMPRESSION_LERC,
    [HT_COMPRESSION_G4] = COMPRESSION_CCITTFAX4};

bool ht_libtiff_can_encode(ht_compression compression)
{
    return TIFFIsCODECConfigured(schemes[compression]);
}

typedef struct memory_file {
    ht_scratch *contents;
    int64_t position, size;
    char complaint[200];
} memory_file;

static tmsize_t memory_read(thandle_t handle G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                            tmsize_t bytes G_GNUC_UNUSED)
{
    return 0;
}

static tmsize_t memory_write(thandle_t handle, void *data, tmsize_t bytes)
{
    memory_file *file = handle;
    if (!ht_scratch_reserve(file->contents, file->position + bytes, NULL))
        return -1;
    memcpy(file->contents->data + file->position, data, bytes);
    file->position += bytes;
    file->size = MAX(file->size, file->position);
    return bytes;
}

static toff_t memory_seek(thandle_t handle, toff_t offset, int whence)
{
    memory_file *file = handle;
    int64_t base = whence == SEEK_END ? file->size : whence == SEEK_CUR ? file->position : 0;
    file->position = base + (int64_t)offset;
    return file->position;
}

static int memory_close(thandle_t handle G_GNUC_UNUSED)
{
    return 0;
}

static toff_t memory_size(thandle_t handle)
{
    return ((memory_file *)handle)->size;
}

G_GNUC_PRINTF(4, 0)
static int note_complaint(TIFF *tiff G_GNUC_UNUSED, void *user, const char *module G_GNUC_UNUSED,
                          const char *format, va_list arguments)
{
    memory_file *file = user;
    g_vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return 1;
}

static TIFF *open_in_memory(memory_file *file)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_complaint, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_complaint, file);
    TIFF *tiff = TIFFClientOpenExt("block", "w", file, memory_read, memory_write, memory_seek,
                                   memory_close, memory_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

/* No extra sample is declared: with alpha, LERC would drop the colours under it. */
static void describe_block(TIFF *tiff, const ht_block_form *form, int64_t rows)
{
    const ht_type_facts *facts = ht_facts(form->type);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)form->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)rows);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, form->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, form->bands);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 facts->is_float    ? SAMPLEFORMAT_IEEEFP
                 : facts->is_signed ? SAMPLEFORMAT_INT
                                    : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 form->ycbcr ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, schemes[form->compression]);
    if (form->compression == HT_COMPRESSION_JPEG) {
        TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, form->quality);
        TIFFSetField(tiff, TIFFTAG_JPEGTABLESMODE, 0); /* each block has its own tables */
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    } else if (form->compression == HT_COMPRESSION_WEBP) {
        TIFFSetField(tiff, TIFFTAG_WEBP_LEVEL, form->quality);
        TIFFSetField(tiff, TIFFTAG_WEBP_LOSSLESS, form->quality >= 100);
    } else if (form->compression == HT_COMPRESSION_LZMA) {
        TIFFSetField(tiff, TIFFTAG_LZMAPRESET, form->level);
    }
}

/* Each block gets a new handle. That costs microseconds, and ensures that no block depends on the
 * one before it. */
bool ht_libtiff_encode(const ht_block_form *form, ht_bytes *block, ht_scratch *output,
                       GError **error)
{
    memory_file file = {.contents = output};
    TIFF *tiff = open_in_memory(&file);
    if (!tiff)
        return ht_codec_fail_for_memory(error);
    describe_block(tiff, form, block->count / ht_block_row_bytes(form));
    int64_t header = file.size;
    bool done = TIFFWriteEncodedStrip(tiff, 0, (void *)block->data, block->count) == block->count;
    TIFFSetMode(tiff, O_RDONLY); /* so that it writes no directory */
    TIFFCleanup(tiff);
    if (!done)
        return ht_fail(error, HT_FAILED, "%s could not compress a block (%s); try deflate",
                       ht_compression_name(form->compression), file.complaint);
    if (form->compression == HT_COMPRESSION_LERC && form->bits == 8)
        ht_lerc_scrub(output->data + header, file.size - header);
    *block = (ht_bytes){output->data + header, file.size - header};
    return true;
}
