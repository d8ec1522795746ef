/* The functions of the surveys that measure a table. Each makes records of one block, and adds them
 * to a sorter. A record's key is its label and time point, or else its time point and plane, with
 * the first of those in the high 32 bits. */
#ifndef HT_TABLE_SURVEY_H
#define HT_TABLE_SURVEY_H

#include "pipeline/recipe.h"
#include "table/sorter.h"
#include "table/sums.h"

/* The `user` of the passes. Their inputs are the labels, if there are any, and then `measured`. */
typedef struct ht_table_survey {
    ht_sorter *sorter;
    uint32_t page;
    ht_table_rows by;
    int axes;         /* as in shape.h */
    bool takes_shape; /* one survey of a table does, in the blocks of its first band */
    int measured_count;
    struct {
        ht_sample_form form;
        int first_band; /* its number among all the bands that the table measures */
    } measured[HT_MAX_HOST_INPUTS];
    const ht_notes *rims; /* of that survey, for ht_table_survey_rim */
} ht_table_survey;

enum { HT_TABLE_SCRATCH = 16 };

/* It needs that much scratch, and no halo. */
bool ht_table_survey_block(ht_block *block);

/* Completes the perimeters, if `axes` is 2. It reads no input, and needs what outline.h says. */
bool ht_table_survey_rim(ht_block *block);

#endif
