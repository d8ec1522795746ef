/* A small picture that halotile draws itself, such as a preview sheet, and its file. */
#ifndef HT_FORMATS_PICTURE_H
#define HT_FORMATS_PICTURE_H

#include "base/error.h"

typedef struct ht_picture {
    int width, height;
    const uint8_t *rgb; /* three bytes for each pixel, row after row, from the top */
    const char *legend; /* UTF-8 text that is stored in the file */
} ht_picture;

/* Refuses a name that does not promise the format in which pictures are written. */
bool ht_picture_check_name(const char *path, GError **error);

/* Writes the picture to an empty file. An error leaves it to the caller to name the file. */
bool ht_picture_write(const ht_picture *picture, int fd, GError **error);

/* Whether ht_picture_write made this file, in this or any earlier release. */
bool ht_picture_is_ours(const char *path);

#endif
