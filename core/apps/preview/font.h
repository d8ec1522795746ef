/* A small proportional font for ASCII. */
#ifndef HT_APPS_PREVIEW_FONT_H
#define HT_APPS_PREVIEW_FONT_H

#include <stdbool.h>

enum { HT_FONT_HEIGHT = 18 };

/* In pixels, with the gap that follows it. Any other character looks like a question mark. */
int ht_glyph_width(char character);
bool ht_glyph_covers(char character, int x, int y);

#endif
