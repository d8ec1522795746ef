/* The queue through which threads hand their writes to whichever of them is writing. */
#include <string.h>

#include "io/write_queue.h"
#include "threads.h"

enum { BLOCKS = 400, BLOCK_BYTES = 40000, THREADS = 4 };

typedef struct disk {
    ht_write_queue *queue;
    int64_t bad_offset;
    atomic_int failures, written_by_others;
    unsigned char bytes[BLOCKS * BLOCK_BYTES];
} disk;

static _Thread_local int64_t own_offset;

static bool write_slowly(void *user, const void *data, int64_t bytes, int64_t offset,
                         GError **error)
{
    disk *self = user;
    g_usleep(100);
    self->written_by_others += offset != own_offset;
    memcpy(self->bytes + offset, data, bytes);
    return offset != self->bad_offset || ht_fail(error, HT_FAILED, "the disk is full");
}

/* The caller's bytes are spoiled as soon as the call returns. */
static void put_block(void *number, void *user)
{
    disk *self = user;
    g_autoptr(GError) error = NULL;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    memset(block, GPOINTER_TO_INT(number) % 250 + 1, BLOCK_BYTES);
    own_offset = (int64_t)GPOINTER_TO_INT(number) * BLOCK_BYTES;
    const bool done = ht_write_queue_put(self->queue, block, BLOCK_BYTES, own_offset, &error);
    memset(block, 0, BLOCK_BYTES);
    g_assert_cmpint(done, ==, error == NULL);
    self->failures += !done;
}

static disk *fill(int64_t bad_offset)
{
    disk *self = g_new0(disk, 1);
    self->queue = ht_write_queue_new(write_slowly, self);
    self->bad_offset = bad_offset;
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    for (int i = 0; i < BLOCKS; i++)
        g_ptr_array_add(numbers, GINT_TO_POINTER(i));
    run_on_threads(THREADS, put_block, numbers, self);
    ht_write_queue_free(self->queue);
    return self;
}

static void test_all_arrives(void)
{
    g_autofree disk *self = fill(-1);
    g_assert_cmpint(self->failures, ==, 0);
    g_assert_cmpint(self->written_by_others, >, 0);
    for (int i = 0; i < BLOCKS * BLOCK_BYTES; i += BLOCK_BYTES / 2)
        g_assert_cmpint(self->bytes[i], ==, i / BLOCK_BYTES % 250 + 1);
}

static void test_a_failure_is_told(void)
{
    for (int64_t block = 0; block < BLOCKS; block += BLOCKS / 3) {
        g_autofree disk *self = fill(block * BLOCK_BYTES);
        g_assert_cmpint(self->failures, ==, 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/write-queue/all-arrives", test_all_arrives);
    g_test_add_func("/write-queue/a-failure-is-told", test_a_failure_is_told);
    return g_test_run();
}
