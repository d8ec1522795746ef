/* What a filter hands to the core is checked, so that its mistake is a message and not a crash. */
#ifndef HT_GRAPH_CHECK_H
#define HT_GRAPH_CHECK_H

#include "base/error.h"
#include "base/region.h"

/* `pass` has its inputs and defaults filled in. */
bool ht_check_pass(const ht_pass *pass, GError **error);

/* The fields that a filter may have changed. */
bool ht_check_result(const ht_image *image, GError **error);

#endif
