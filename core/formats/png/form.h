/* How an image becomes a PNG: what is refused, what the header says, and how rows are converted. */
#ifndef HT_FORMATS_PNG_FORM_H
#define HT_FORMATS_PNG_FORM_H

#include "formats/format.h"
#include "formats/png/encoder.h"

typedef struct ht_png_form {
    const ht_target *target;
    ht_png_header header; /* of the upright image */
    bool converts;        /* a row in the file is not the target's samples as they are */
    bool has_nodata;      /* a pixel whose colours are all `nodata` is transparent */
    uint16_t nodata[3];
} ht_png_form;

/* Refuses, by name, a key or a trait of the image that PNG cannot hold. */
bool ht_png_check(const ht_write_request *request, GError **error);

/* The request must have been checked. `hides` says that the target's mask has a zero, so the file
 * needs alpha. */
void ht_png_form_choose(ht_png_form *form, const ht_write_request *request, bool hides);

/* Converts a row of the target's samples into a row of the file. `mask` may be NULL. */
void ht_png_form_convert(const ht_png_form *form, void *to, const void *pixels,
                         const uint8_t *mask);

#endif
