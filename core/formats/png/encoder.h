/* A PNG file from rows, one at a time. This is the only code that calls libpng. */
#ifndef HT_FORMATS_PNG_ENCODER_H
#define HT_FORMATS_PNG_ENCODER_H

#include "base/error.h"

enum { HT_PNG_MOST_COLOURS = 256, HT_PNG_MOST_TEXTS = 2 };

typedef struct ht_png_text {
    const char *key, *text; /* the text is UTF-8 */
    bool compressed;
} ht_png_text;

typedef struct ht_png_header {
    int64_t width, height;
    int bits;    /* 8 or 16; also 1, 2 or 4 for gray or indices without alpha */
    int colours; /* 1 or 3 */
    bool alpha;
    int level; /* of zlib */

    int palette_size; /* 0: the samples are no indices */
    uint8_t palette[HT_PNG_MOST_COLOURS][3];
    bool has_key;    /* for an image without alpha */
    uint16_t key[3]; /* the one colour, or index, that is transparent */

    const void *profile; /* NULL, or ICC; it is left out if it is for other colours */
    int64_t profile_bytes;
    double density[2]; /* pixels in a unit of length, across and down; 0 if unknown */
    bool density_in_metres;
    ht_png_text texts[HT_PNG_MOST_TEXTS]; /* those with a key; they lie before the pixels */
} ht_png_header;

/* Returns row `y`, with a byte or a word in host order for each sample, or NULL after an error.
 * Rows are asked for from the top down. */
typedef const void *ht_png_rows(void *user, int64_t y, GError **error);

/* Its errors leave it to the caller to name the file. */
bool ht_png_encode(const ht_png_header *header, ht_png_rows *rows, void *user, int fd,
                   GError **error);

#endif
