/* A filter that is a single .cl file, as its header describes it. cl_header.c fills in these
 * structs, and cl_build.c makes passes from them. */
#ifndef HT_REGISTRY_CL_FILTER_H
#define HT_REGISTRY_CL_FILTER_H

#include "registry/registry.h"

enum { HT_CL_AXES = 4, HT_CL_MAX_PASSES = 64, HT_CL_UNSAID = -1 };

#define HT_CL_SPACINGS                                                                             \
    {                                                                                              \
        "ht_pixel_x", "ht_pixel_y", "ht_pixel_z", "ht_frame_seconds"                               \
    }

typedef struct ht_cl_pass {
    const char *name;               /* NULL if the file has no [pass] */
    const char *radius[HT_CL_AXES]; /* formulas; NULL: 0 */
    ht_policy policy;
    unsigned flags;
    int bands;
    ht_type type;
    int categorical, classes; /* 1, 0, or HT_CL_UNSAID to follow the input */
    /* A number below HT_MAX_INPUTS is an input of the step, and HT_MAX_INPUTS + i is pass i. With
     * none, the pass takes its default input. */
    int inputs[HT_MAX_INPUTS];
    int input_count;
} ht_cl_pass;

typedef struct ht_cl_filter {
    ht_entry entry; /* first, so that `build` can find the rest */
    ht_cl_pass *passes;
    int pass_count;
    unsigned traits; /* what the header declares */
    /* The header has no `any_orientation` key, and no body reads its position in the image. The
     * filter then counts as HT_ANY_ORIENTATION, unless it has a radius. */
    bool ignores_position;
    unsigned spacings; /* a bit for each axis whose step a body reads, as `ht_pixel_x` */
} ht_cl_filter;

/* For ht_entry.build. */
const ht_image *ht_cl_filter_build(const ht_entry *entry, ht_step *step);

/* Checks a radius's syntax and names. */
bool ht_cl_radius_check(const ht_param *params, const char *formula, GError **error);

#endif
