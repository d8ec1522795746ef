/* Parts of what `halotile info` shows that are the same for every format. */
#ifndef HT_FORMATS_REPORT_H
#define HT_FORMATS_REPORT_H

#include "formats/format.h"

/* An array with the name, unit and colour of each band. It is empty if the input has no labels. */
json_t *ht_labels_report(const ht_input *input);

#endif
