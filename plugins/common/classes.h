/* Marking a result whose samples must not be averaged. Each function passes on NULL, which is what
 * `step->pass` returns after a refusal. */
#ifndef HT_PLUGINS_CLASSES_H
#define HT_PLUGINS_CLASSES_H

#include <halotile/plugin.h>

static inline ht_image *ht_mark_as_mask(ht_image *result)
{
    if (result)
        result->categorical = true;
    return result;
}

static inline ht_image *ht_mark_as_labels(ht_image *labels, bool by_plane)
{
    if (labels) {
        labels->categorical = labels->classes = true;
        labels->labels_by_plane = by_plane;
        labels->colour = HT_GRAY;
        labels->alpha = -1;
        labels->premultiplied = false;
    }
    return labels;
}

/* The core takes a result for plain numbers unless its pass has HT_SELECTS. This says that it is a
 * mask, classes or directions if `input` is, as it still is after a cast or a fill. */
static inline ht_image *ht_keep_classes(ht_image *result, const ht_image *input)
{
    if (result) {
        result->categorical = input->categorical;
        result->classes = input->classes;
        result->angles = input->angles;
    }
    return result;
}

static inline bool ht_has_labels_by_plane(const ht_image *image)
{
    return image->classes && image->labels_by_plane;
}

#endif
