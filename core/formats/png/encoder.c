/* Calls libpng, with callbacks that write to a descriptor. libpng reports an error by a long jump,
 * so no function between the setjmp and libpng may own any memory. */
#include "formats/png/encoder.h"

#include <math.h>
#include <png.h>
#include <string.h>

#include "io/bytes.h"

enum { CHUNK_BYTES = 1 << 16 };

typedef struct encoding {
    const ht_png_header *header;
    ht_png_rows *rows;
    void *user;
    int fd;
    int64_t offset;
    GError *error;
} encoding;

static void on_error(png_structp png, const char *message)
{
    encoding *self = png_get_error_ptr(png);
    if (!self->error)
        ht_fail(&self->error, HT_FAILED, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

static void on_flush(png_structp png G_GNUC_UNUSED)
{
}

static void on_data(png_structp png, png_bytep data, size_t bytes)
{
    encoding *self = png_get_io_ptr(png);
    if (!ht_write_at(self->fd, data, (int64_t)bytes, self->offset, &self->error))
        png_longjmp(png, 1);
    self->offset += (int64_t)bytes;
}

static void set_palette(png_structp png, png_infop info, const ht_png_header *header)
{
    png_color colours[HT_PNG_MOST_COLOURS];
    png_byte opacities[HT_PNG_MOST_COLOURS];
    for (int i = 0; i < header->palette_size; i++) {
        colours[i] =
            (png_color){header->palette[i][0], header->palette[i][1], header->palette[i][2]};
        opacities[i] = i == header->key[0] ? 0 : UINT8_MAX;
    }
    png_set_PLTE(png, info, colours, header->palette_size);
    if (header->has_key)
        png_set_tRNS(png, info, opacities, header->key[0] + 1, NULL);
}

static void set_colours(png_structp png, png_infop info, const ht_png_header *header)
{
    int type = header->palette_size ? PNG_COLOR_TYPE_PALETTE
                                    : (header->colours == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                                          (header->alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, header->width, header->height, header->bits, type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    const uint16_t *key = header->key;
    if (header->palette_size)
        set_palette(png, info, header);
    else if (header->has_key)
        png_set_tRNS(png, info, NULL, 1, &(png_color_16){0, key[0], key[1], key[2], key[0]});
    if (header->profile)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, header->profile,
                     header->profile_bytes);
}

static void set_notes(png_structp png, png_infop info, const ht_png_header *header)
{
    double across = rint(header->density[0]), down = rint(header->density[1]);
    if (fmin(across, down) >= 1 && fmax(across, down) <= PNG_UINT_31_MAX)
        png_set_pHYs(png, info, (png_uint_32)across, (png_uint_32)down,
                     header->density_in_metres ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
    for (int i = 0; i < HT_PNG_MOST_TEXTS && header->texts[i].key; i++) {
        const ht_png_text *each = &header->texts[i];
        png_text text = {.key = (char *)each->key, .text = (char *)each->text};
        if (g_str_is_ascii(each->text))
            text.compression =
                each->compressed ? PNG_TEXT_COMPRESSION_zTXt : PNG_TEXT_COMPRESSION_NONE;
        else
            text.compression =
                each->compressed ? PNG_ITXT_COMPRESSION_zTXt : PNG_ITXT_COMPRESSION_NONE;
        png_set_text(png, info, &text, 1);
    }
}

static void write_all(png_structp png, png_infop info, encoding *self)
{
    const ht_png_header *header = self->header;
    png_set_write_fn(png, self, on_data, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, 1); /* such as a profile that does not fit */
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_compression_level(png, header->level);
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    set_colours(png, info, header);
    set_notes(png, info, header);
    png_write_info(png, info);
    png_set_packing(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    for (int64_t y = 0; y < header->height; y++) {
        const void *row = self->rows(self->user, y, &self->error);
        if (!row)
            return;
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
}

static void try_to_write(png_structp png, png_infop info, encoding *self)
{
    if (!setjmp(png_jmpbuf(png)))
        write_all(png, info, self);
}

bool ht_png_encode(const ht_png_header *header, ht_png_rows *rows, void *user, int fd,
                   GError **error)
{
    encoding self = {.header = header, .rows = rows, .user = user, .fd = fd};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info)
        try_to_write(png, info, &self);
    else if (!self.error)
        ht_fail(&self.error, HT_FAILED, "libpng cannot start");
    png_destroy_write_struct(&png, &info);
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error;
}
