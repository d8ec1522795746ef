/* A file system takes one write to a file at a time, and a thread that waits for its turn there
 * keeps its processor busy. So a thread that finds another writing leaves a copy of its bytes for
 * that one to write, and goes back to its own work. */
#ifndef HT_IO_WRITE_QUEUE_H
#define HT_IO_WRITE_QUEUE_H

#include "base/error.h"

typedef struct ht_write_queue ht_write_queue;

typedef bool ht_writing(void *user, const void *data, int64_t bytes, int64_t offset,
                        GError **error);

/* `write` may be called on several threads at once. */
ht_write_queue *ht_write_queue_new(ht_writing *write, void *user);
void ht_write_queue_free(ht_write_queue *self);

/* The bytes are in the file once this call, and all others that had begun, have returned. If they
 * cannot be written, one of those calls fails. */
bool ht_write_queue_put(ht_write_queue *self, const void *data, int64_t bytes, int64_t offset,
                        GError **error);

#endif
