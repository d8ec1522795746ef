#include "tone.h"

HT_PLUGIN(&ht_bleach_filter, &ht_cast_filter, &ht_clahe_filter, &ht_curve_filter,
          &ht_equalize_filter, &ht_expr_filter, &ht_flatfield_filter, &ht_gamma_filter,
          &ht_invert_filter, &ht_linear_filter, &ht_reclassify_filter, &ht_stretch_filter,
          &ht_threshold_filter);
