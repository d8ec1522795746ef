/* The outputs of a job. Each is described image by image, then its writer is created and begun,
 * then sweeps fill it, and at last all are committed together. */
#ifndef HT_JOB_OUTPUTS_H
#define HT_JOB_OUTPUTS_H

#include "graph/output.h"
#include "job/goals.h"
#include "job/inputs.h"
#include "job/saturation.h"

typedef struct ht_split ht_split;

typedef struct ht_destination {
    const ht_recipe_output *recipe;
    ht_location location; /* it has no format if the output is left out */
    ht_region wanted;     /* as in ht_job_output */

    /* These are by image. */
    ht_target *targets;
    ht_region *regions; /* `wanted`, with its ends filled in */
    bool *fits_depth;   /* the samples are known to fit the target's bits */
    /* The first target while its origin is still a joined image, and not a part of that. */
    ht_target joined;

    ht_write_request request;
    ht_writer *writer;
    ht_saturation saturation;
    atomic_bool overflows; /* depth.c has found a sample that does not fit the target's bits */
} ht_destination;

typedef struct ht_outputs {
    const ht_job *job;
    const ht_inputs *inputs;
    int count;
    ht_destination *each;
    ht_demand *demands; /* by output */
    char *folder;       /* of the main output, or NULL */
    ht_split *split;    /* NULL, unless each output is written as one file for each input */
    GPtrArray *memory;  /* blocks that are freed with the rest */
} ht_outputs;

/* Finds each output's place and format. Clear `outputs` whether or not this fails. */
bool ht_outputs_init(ht_outputs *outputs, const ht_job *job, const ht_inputs *inputs,
                     GError **error);
/* Discards the files unless they were committed. */
void ht_outputs_clear(ht_outputs *outputs);

/* Whether the job writes no image at all, but only tables. */
bool ht_outputs_are_left_out(const ht_outputs *outputs);

/* The name of its section, for reports. */
const char *ht_destination_name(const ht_destination *destination);

/* `made` is what the graph of that image has for each output. */
bool ht_outputs_describe(ht_outputs *outputs, int64_t image, const ht_output *made, GError **error);

/* Once all images are described: lays the files out, without touching the disk. */
bool ht_outputs_create(ht_outputs *outputs, bool split, const char *tmp_dir, const ht_log *log,
                       GError **error);
bool ht_outputs_begin(ht_outputs *outputs, GError **error);

/* Creates and begins one output anew, after a change to its targets and before it is filled. */
bool ht_outputs_recreate(ht_outputs *outputs, ht_destination *destination, GError **error);

/* Adds to `goals` what is wanted of one image, whose graph has `made` for each output. */
typedef bool ht_goal_maker(ht_outputs *outputs, int64_t image, const ht_output *made,
                           ht_goals *goals, GError **error);

/* Asks for a region of one output: its pixels, its mask if `mask` is not NULL, and the count of its
 * saturated samples. */
void ht_destination_add_goals(ht_destination *destination, const ht_output *made,
                              const ht_region *region, const ht_sink *pixels, const ht_sink *mask,
                              ht_goals *goals);

/* The goals that fill the outputs. */
ht_goal_maker ht_outputs_goals;

/* Finishes them all, checks that no input has changed, and only then gives them their names. */
bool ht_outputs_commit(ht_outputs *outputs, GError **error);

#endif
