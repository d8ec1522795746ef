/* What the tone filters share. */
#ifndef HT_PLUGINS_POINT_H
#define HT_PLUGINS_POINT_H

#include "../common/span.h"

extern const char ht_tone_source[];

/* Adds a pass of that source, with lanes, that sees invalid samples and keeps alpha. */
ht_image *ht_tone_pass(ht_step *step, ht_pass pass);

/* The same for a result that fits the nominal type, even if its input did not. */
ht_image *ht_tone_fitted_pass(ht_step *step, ht_pass pass);

/* A list parameter of one number, or one for each band, alpha or not, as one for each band.
 * Returns NULL after a refusal. */
double *ht_band_numbers(ht_step *step, const char *param);

/* For a first input of small integers: sets `pass` to look up the values of `function`, and
 * returns true. */
bool ht_tabulate(ht_step *step, ht_pass *pass, double (*function)(double, const void *),
                 const void *data);

#endif
