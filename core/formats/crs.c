/* Compares the keys in which the images state their systems. */
#include "formats/crs.h"

#include <string.h>

bool ht_crs_check_same(const ht_image *a, const ht_image *b, GError **error)
{
    const ht_system *p = &a->system, *q = &b->system;
    return !p->keys || !q->keys ||
           (p->key_words == q->key_words &&
            !memcmp(p->keys, q->keys, p->key_words * sizeof *p->keys)) ||
           ht_fail(error, HT_REFUSED, "their keys differ");
}
