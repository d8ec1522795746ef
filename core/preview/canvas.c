#include "preview/canvas.h"

#include <fcntl.h>
#include <png.h>
#include <string.h>
#include <unistd.h>

#include "base/tempfile.h"
#include "preview/font.h"

#define SOFTWARE "halotile preview"

enum {
    LINE_HEIGHT = HT_FONT_HEIGHT + 3,
    MOST_LINES = 3,
    FIRST_CHUNK_TYPE = 37, /* where it lies, after the signature, IHDR and a length */
    QUICK_COMPRESSION = 3
};

ht_canvas *ht_canvas_new(int width, int height, ht_rgb colour)
{
    ht_canvas *canvas = g_malloc(sizeof *canvas + (size_t)width * height * sizeof colour);
    *canvas = (ht_canvas){.width = width, .height = height};
    ht_canvas_fill(canvas, 0, 0, width, height, colour);
    return canvas;
}

void ht_canvas_fill(ht_canvas *canvas, int left, int top, int width, int height, ht_rgb colour)
{
    for (int64_t y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++)
            canvas->pixels[y * canvas->width + x] = colour;
}

/* ---- Text ---- */

/* How much of `text` goes on a line. If `at_space`, it ends after a comma or else a word. */
static size_t fitting_length(const char *text, int width, bool at_space)
{
    size_t length = 0, words = 0, clauses = 0;
    for (; text[length] && (width -= ht_glyph_width(text[length])) >= 0; length++) {
        words = text[length + 1] == ' ' ? length + 1 : words;
        clauses = text[length] == ',' && words > length ? words : clauses;
    }
    return !text[length] || !at_space || !words ? length : clauses ? clauses : words;
}

static int write_line(ht_canvas *canvas, int left, int top, const char *text, size_t length,
                      ht_rgb colour)
{
    for (size_t i = 0; canvas && i < length; left += ht_glyph_width(text[i++]))
        for (int y = 0; y < HT_FONT_HEIGHT; y++)
            for (int x = 0; x < ht_glyph_width(text[i]); x++)
                if (ht_glyph_covers(text[i], x, y))
                    ht_canvas_fill(canvas, left + x, top + y, 1, 1, colour);
    return left;
}

int ht_canvas_write(ht_canvas *canvas, int left, int top, int width, const char *text,
                    ht_rgb colour)
{
    g_autofree char *ascii = g_strdelimit(g_str_to_ascii(text, "C"), "\n\t", ' ');
    int lines = 0;
    for (const char *rest = ascii; *rest && lines < MOST_LINES; lines++) {
        bool is_cut = lines == MOST_LINES - 1 && rest[fitting_length(rest, width, false)];
        size_t length = fitting_length(rest, width - is_cut * 3 * ht_glyph_width('.'), !is_cut);
        int end = write_line(canvas, left, top + lines * LINE_HEIGHT, rest, length, colour);
        write_line(canvas, end, top + lines * LINE_HEIGHT, "...", is_cut ? 3 : 0, colour);
        rest += length + strspn(rest + length, " ");
    }
    return lines * LINE_HEIGHT;
}

/* ---- PNG ---- */

typedef struct destination {
    int fd;
    int64_t offset;
    GError *error;
} destination;

static void on_error(png_structp png, const char *message)
{
    destination *to = png_get_error_ptr(png);
    if (!to->error)
        ht_fail(&to->error, HT_FAILED, "%s", message);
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
    destination *to = png_get_io_ptr(png);
    if (!ht_write_at(to->fd, data, (int64_t)bytes, to->offset, &to->error))
        png_longjmp(png, 1);
    to->offset += (int64_t)bytes;
}

static void encode(png_structp png, png_infop info, const ht_canvas *canvas, const char *legend)
{
    png_text texts[] = {
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Software", .text = SOFTWARE},
        {.compression = PNG_TEXT_COMPRESSION_zTXt, .key = "halotile", .text = (char *)legend}};
    if (setjmp(png_jmpbuf(png)))
        return;
    png_set_IHDR(png, info, canvas->width, canvas->height, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info, texts, G_N_ELEMENTS(texts));
    png_set_compression_level(png, QUICK_COMPRESSION);
    png_write_info(png, info);
    for (int64_t y = 0; y < canvas->height; y++)
        png_write_row(png, (png_const_bytep)&canvas->pixels[y * canvas->width]);
    png_write_end(png, NULL);
}

bool ht_canvas_save(const ht_canvas *canvas, const char *legend, int fd, GError **error)
{
    destination to = {.fd = fd};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &to, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info) {
        png_set_write_fn(png, &to, on_data, on_flush);
        encode(png, info, canvas, legend);
    } else if (!to.error) {
        ht_fail(&to.error, HT_FAILED, "libpng cannot start");
    }
    png_destroy_write_struct(&png, &info);
    if (to.error)
        g_propagate_error(error, to.error);
    return !to.error;
}

bool ht_canvas_made(const char *path)
{
    static const char mark[] = "tEXtSoftware\0" SOFTWARE;
    char found[sizeof mark - 1];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool made = ht_read_at(fd, found, sizeof found, FIRST_CHUNK_TYPE, NULL) &&
                memcmp(found, mark, sizeof found) == 0;
    close(fd);
    return made;
}
