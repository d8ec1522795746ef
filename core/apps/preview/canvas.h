/* An 8-bit RGB picture in memory, on which a preview sheet is drawn. */
#ifndef HT_APPS_PREVIEW_CANVAS_H
#define HT_APPS_PREVIEW_CANVAS_H

#include "base/error.h"

typedef struct ht_rgb {
    uint8_t red, green, blue;
} ht_rgb;

typedef struct ht_canvas {
    int width, height;
    ht_rgb pixels[];
} ht_canvas;

/* The caller frees it with g_free. */
ht_canvas *ht_canvas_new(int width, int height, ht_rgb colour);

/* The box lies inside the canvas. */
void ht_canvas_fill(ht_canvas *canvas, int left, int top, int width, int height, ht_rgb colour);

/* Writes UTF-8 text in a few lines of at most `width`, and returns their height. With no canvas it
 * only measures. */
int ht_canvas_write(ht_canvas *canvas, int left, int top, int width, const char *text,
                    ht_rgb colour);

/* Writes the canvas as formats/picture.h says, with `legend` stored in the file as text. */
bool ht_canvas_save(const ht_canvas *canvas, const char *legend, int fd, GError **error);

#endif
