/* A filter that is one .cl file: what its header says, ready to become passes. */
#ifndef HT_REGISTRY_CL_FILTER_H
#define HT_REGISTRY_CL_FILTER_H

#include "registry/registry.h"

enum { HT_CL_AXES = 3, HT_CL_MAX_PASSES = 64, HT_CL_UNSAID = -1 };

typedef struct ht_cl_pass {
    const char *name;               /* NULL if the file has no [pass] */
    const char *radius[HT_CL_AXES]; /* formulas; NULL: 0 */
    ht_policy policy;
    unsigned flags;
    int bands;
    ht_type type;
    int categorical, classes; /* of its result: 1, 0, or HT_CL_UNSAID for those of its input */
    /* Below HT_MAX_INPUTS, an input of the step; from there on, an earlier pass. None: default. */
    int inputs[HT_MAX_INPUTS];
    int input_count;
} ht_cl_pass;

typedef struct ht_cl_filter {
    ht_entry entry; /* first, so that `build` can find the rest */
    ht_cl_pass *passes;
    int pass_count;
    unsigned traits; /* what the header declares */
    /* The header leaves the orientation open, and no body knows where it is in the image. So only a
     * radius can give a step a direction. */
    bool ignores_position;
} ht_cl_filter;

/* For ht_entry.build. */
const ht_image *ht_cl_filter_build(const ht_entry *entry, ht_step *step);

/* Checks a radius's syntax and names. */
bool ht_cl_radius_check(const ht_param *params, const char *formula, GError **error);

#endif
