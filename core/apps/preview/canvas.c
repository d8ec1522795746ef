/* Draws filled boxes, and text in the bitmap font of font.h. Text is reduced to ASCII, wrapped at
 * commas or spaces, and ended with "..." if it is too long. */
#include "apps/preview/canvas.h"

#include <string.h>

#include "apps/preview/font.h"
#include "formats/picture.h"

enum { LINE_HEIGHT = HT_FONT_HEIGHT + 3, MOST_LINES = 3 };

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

/* ---- The file ---- */

bool ht_canvas_save(const ht_canvas *canvas, const char *legend, int fd, GError **error)
{
    ht_picture picture = {canvas->width, canvas->height, (const uint8_t *)canvas->pixels, legend};
    return ht_picture_write(&picture, fd, error);
}
