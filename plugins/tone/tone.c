#include "tone.h"

HT_PLUGIN(&ht_expr_filter, &ht_linear_filter);
