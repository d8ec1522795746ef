#include "smooth.h"

HT_PLUGIN(&ht_gaussian_filter);
