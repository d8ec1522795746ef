/* Rank 0 speaks for all, and gives each warning once. */
#ifndef HT_MPI_VOICE_H
#define HT_MPI_VOICE_H

#include "../cli/console.h"
#include "batch/batch.h"
#include "post.h"

typedef struct voice {
    post *post;
    console *console;
    GHashTable *said;
    _Atomic(GHashTable *) inputs;
} voice;

/* Clear it only once the post is closed. */
void voice_init(voice *self, post *by, console *talk);
void voice_clear(voice *self);

/* At most once. */
void voice_learn_inputs(voice *self, const ht_batch *batch);

/* For ht_context_options.message, with the voice as `user`. */
void voice_message(void *user, ht_level level, const char *text);

#endif
