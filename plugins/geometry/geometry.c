#include "geometry.h"

HT_PLUGIN(&ht_crop_filter, &ht_pad_filter, &ht_flip_filter, &ht_rotate_filter, &ht_resize_filter,
          &ht_reslice_filter, &ht_deskew_filter, &ht_register_filter, &ht_straighten_filter);
