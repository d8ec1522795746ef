#include "terrain.h"

HT_PLUGIN(&ht_hillshade_filter, &ht_slope_filter, &ht_aspect_filter, &ht_tpi_filter, &ht_tri_filter,
          &ht_roughness_filter, &ht_skyview_filter, &ht_fillnodata_filter);
