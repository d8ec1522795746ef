#include "colour.h"

HT_PLUGIN(&ht_bands_filter, &ht_stack_filter);
