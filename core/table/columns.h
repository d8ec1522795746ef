/* The columns of a table: their names, and how records become rows of text. */
#ifndef HT_TABLE_COLUMNS_H
#define HT_TABLE_COLUMNS_H

#include <glib.h>

#include "pipeline/recipe.h"

/* All that decides the cells of one image's rows. */
typedef struct ht_columns {
    ht_table_rows by;
    int axes; /* as in shape.h */
    bool has_page, has_time, has_plane, has_ground;
    double ground[6];  /* as in ht_image */
    double pixel_size; /* its area or volume */
    const char *unit;  /* of length; it is never freed */
    int band_count;    /* of all the measured steps together */
    int given_count;   /* by step: the doubles that a record holds, in place of parts */
} ht_columns;

/* `image` has the planes and time points of the rows, and their place and scale. */
ht_columns ht_columns_of(const ht_image *image, ht_table_rows by, bool has_page, int band_count);

typedef enum ht_cell_kind { HT_CELL_NUMBER, HT_CELL_INTEGER, HT_CELL_TEXT } ht_cell_kind;

/* What the cells of a column hold. The columns count from 0. */
ht_cell_kind ht_columns_kind(const ht_columns *columns, int column);

/* The names, in an array for the caller to free. `bands` start those of the measured bands. */
GPtrArray *ht_columns_names(const ht_columns *columns, const GPtrArray *bands);

/* About how many bytes a row takes while it waits to be sorted, if its object is small. */
int64_t ht_columns_record_bytes(const ht_columns *columns);

/* Adds a line to `text` for each key of the sorted records. `pages` are by page, and have the same
 * names. */
void ht_columns_print(const ht_columns *pages, const GByteArray *records, GString *text);

#endif
