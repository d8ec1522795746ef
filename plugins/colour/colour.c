#include "colour.h"

HT_PLUGIN(&ht_bands_filter, &ht_stack_filter, &ht_gray_filter, &ht_mix_filter,
          &ht_colorspace_filter, &ht_colormap_filter, &ht_blend_filter, &ht_stains_filter,
          &ht_ndi_filter, &ht_pansharpen_filter);
