/* Sharing a file's images among threads and ranks. */
#ifndef HT_JOB_IMAGES_H
#define HT_JOB_IMAGES_H

#include "job/attempt.h"

/* Sweeps them all into the open outputs. Ranks split each large one, and take small ones in turn.
 */
bool ht_make_images(ht_running *self, ht_outputs *outputs, GError **error);

#endif
