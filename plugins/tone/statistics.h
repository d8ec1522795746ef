/* What the filters that measure their input share. */
#ifndef HT_PLUGINS_STATISTICS_H
#define HT_PLUGINS_STATISTICS_H

#include "../common/scope.h"
#include "point.h"

typedef struct ht_measures {
    const ht_statistics *statistics;
    const ht_summary *const *summaries;
    int64_t count;
    /* From t, z and band to a summary of the first cell: the table `strides` of SUMMARY. */
    int32_t strides[3];
} ht_measures;

/* The first input as tone passes see it, with colours not multiplied by alpha. It holds the same
 * type. Returns NULL after a refusal. */
const ht_image *ht_straight_input(ht_step *step);

/* Gathers by the step's `scope`, by default of ht_straight_input. Returns false after a refusal. */
bool ht_measure(ht_step *step, ht_reduce reduce, ht_measures *measures);

/* How many summaries ht_measure gives for the image, without cells. */
int64_t ht_count_summaries(ht_step *step, const ht_image *image);

/* Adds a tone pass that reads the entries of a digest, `each` for a summary: from the table
 * `entries`, or if PAGED with in_table. */
ht_image *ht_digest_pass(ht_step *step, ht_pass pass, const ht_measures *measures, int each);

/* Records every `stride`-th of `values` as chosen, one for each summary. They become physical
 * values, as the user would type them. */
void ht_choose_levels(ht_step *step, const char *name, const ht_measures *measures,
                      const double *values, int stride);

/* Zeroed memory for a table of `each` entries for each summary, or NULL after a refusal. */
void *ht_measures_table(ht_step *step, const ht_measures *measures, int64_t each, size_t size);

static inline ht_table ht_strides_table(const ht_measures *measures)
{
    return (ht_table){"strides", HT_INT32, 3, measures->strides};
}

/* Whether a histogram of the image has a bin for each value. */
static inline bool ht_has_exact_histogram(const ht_image *image)
{
    return ht_span_holder(ht_type_span(image->holds)) != 0;
}

#endif
