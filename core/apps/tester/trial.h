/* A trial is one filter, with parameters and a kind of image that it accepts, ready to run on
 * generated samples. */
#ifndef HT_APPS_TESTER_TRIAL_H
#define HT_APPS_TESTER_TRIAL_H

#include "apps/tester/watch.h"
#include "exec/engine.h"
#include "pipeline/recipe.h"

typedef struct ht_trial {
    ht_watch watch;
    char *step; /* as ht_pipeline_add takes it */
    bool has_made_up_keys;
    bool on_classes; /* the samples are patches of a few small numbers, and not waves */
    ht_recipe *recipe;
    ht_buffer inputs[HT_MAX_INPUTS]; /* without `data` */
    int input_count;
} ht_trial;

/* Float32 samples, with no gaps. */
typedef struct ht_result {
    ht_buffer buffer;
    int64_t count;
    double seconds;
} ht_result;

/* Makes up the required parameters that `keys` lacks. Clear `trial` whether or not it fails. */
bool ht_trial_init(ht_trial *trial, ht_registry *registry, const ht_entry *entry, const char *keys,
                   ht_engine *engine, GError **error);
void ht_trial_clear(ht_trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_trial, ht_trial_clear)

typedef enum ht_samples {
    HT_SMALL,
    HT_HOLES, /* the same, but some near one corner are invalid */
    HT_LARGE,
    HT_TURNED,  /* HT_SMALL, as ht_buffer_turned leaves it */
    HT_DIM,     /* a quarter of HT_SMALL */
    HT_RESCALED /* that, through ht_trial_rescale */
} ht_samples;

/* Runs the filter on generated inputs, which depend only on `samples` and the kind of image. */
bool ht_trial_run(ht_trial *trial, ht_engine *engine, ht_samples samples, ht_result *result,
                  GError **error);

/* Applies a scale and an offset, under which a dim sample of `type` stays exact and within its
 * range. */
double ht_trial_rescale(ht_type type, double sample);

/* A buffer with no gaps, turned by a right angle. The caller frees the new `data`. */
ht_buffer ht_buffer_turned(const ht_buffer *buffer);

/* The count of pixels in each input. */
int64_t ht_trial_pixels(const ht_trial *trial, ht_samples samples);

void ht_result_clear(ht_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_result, ht_result_clear)

#endif
