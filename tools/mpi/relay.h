/* Relays every rank's warnings and details to rank 0, which prints them and gives each warning
 * once. */
#ifndef HT_MPI_RELAY_H
#define HT_MPI_RELAY_H

#include "../cli/console.h"
#include "base/once.h"
#include "batch/batch.h"
#include "transport.h"

typedef struct relay {
    transport *transport;
    console *console;
    ht_once *warnings;
    _Atomic(GHashTable *) inputs;
} relay;

/* Clear the relay only after the transport is closed. */
void relay_init(relay *self, transport *by, console *talk);
void relay_clear(relay *self);

/* Gives rank 0 the names of the inputs. Call it at most once. */
void relay_learn_inputs(relay *self, const ht_batch *batch);

/* For ht_context_options.message, with the relay as `user`. */
void relay_message(void *user, ht_level level, const char *text);

#endif
