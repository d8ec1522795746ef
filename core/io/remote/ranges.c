/* A range that nobody is fetching or reading lies in one of four queues. Read-ahead stops when the
 * ranges that are still to be read fill their part of the memory. The rest of the memory keeps
 * ranges that have been read, such as directories, and drops the least recently used. */
#include <string.h>

#include "io/remote/store.h"

enum {
    MOST_BYTES = HT_AHEAD_BYTES + (16 << 20),
    STALE_BYTES = 3 * HT_AHEAD_BYTES,
    WIDEST_GAP = 32 << 10 /* fetching this much costs less than another request */
};

GMutex ht_store_lock;

static struct {
    GQueue urgent, wanted; /* not yet requested: those that a reader waits for, and the others */
    GQueue unread, spent;  /* in memory */
    int64_t bytes;         /* of all ranges that are in memory or arriving */
    int64_t ahead_bytes;   /* of those among them that are still to be read */
    int64_t bytes_read;    /* by all readers so far, which serves as a clock */
} store;

/* ---- Queues ---- */

static void unlink_range(ht_stored_range *range)
{
    if (range->queue)
        g_queue_unlink(g_steal_pointer(&range->queue), &range->link);
}

/* Puts the range at the end of the queue that its state calls for. */
static void requeue(ht_stored_range *range)
{
    unlink_range(range);
    if (range->state == HT_RANGE_QUEUED)
        range->queue = range->readers || !range->bytes ? &store.urgent : &store.wanted;
    else if (range->state == HT_RANGE_ENDED && !range->readers)
        range->queue = range->unread ? &store.unread : &store.spent;
    range->queued_at = store.bytes_read;
    if (range->queue)
        g_queue_push_tail_link(range->queue, &range->link);
}

/* Adds the range to the totals, or with a sign of -1 takes it out of them. */
static void count(const ht_stored_range *range, int sign)
{
    range->file->queued += range->state == HT_RANGE_QUEUED ? sign : 0;
    range->file->arriving += range->state == HT_RANGE_ARRIVING ? sign : 0;
    if (range->state == HT_RANGE_QUEUED)
        return;
    /* A request for a whole file names only a limit, which may be far above the file's size. */
    int64_t bytes =
        range->state == HT_RANGE_ARRIVING ? MIN(range->bytes, HT_LARGEST_RANGE) : range->bytes;
    store.bytes += sign * bytes;
    store.ahead_bytes += range->unread ? sign * bytes : 0;
}

static void mark_read(ht_stored_range *range, int64_t bytes)
{
    count(range, -1);
    range->unread -= MIN(bytes, range->unread);
    count(range, 1);
    requeue(range);
}

static void free_range(void *pointer)
{
    ht_stored_range *range = pointer;
    count(range, -1);
    unlink_range(range);
    g_free(range->data);
    g_free(range);
}

static void drop(ht_stored_range *range)
{
    g_tree_remove(range->file->ranges, &range->offset);
}

/* ---- Files ---- */

static int compare_offsets(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    int64_t one = *(const int64_t *)a, other = *(const int64_t *)b;
    return (one > other) - (one < other);
}

ht_stored_file *ht_stored_file_new(const char *name)
{
    ht_stored_file *file = g_new0(ht_stored_file, 1);
    file->name = g_strdup(name);
    file->ranges = g_tree_new_full(compare_offsets, NULL, NULL, free_range);
    file->size = -1;
    g_cond_init(&file->changed);
    return file;
}

static void drop_queued(ht_stored_file *file, const GQueue *queue)
{
    for (GList *link = queue->head, *next; link && file->queued; link = next) {
        next = link->next;
        if (((ht_stored_range *)link->data)->file == file)
            drop(link->data);
    }
}

static void free_file(ht_stored_file *file)
{
    g_tree_destroy(file->ranges);
    g_cond_clear(&file->changed);
    g_clear_error(&file->failure);
    g_free(file->version);
    g_free(file->name);
    g_free(file);
}

void ht_stored_file_close(ht_stored_file *file)
{
    file->abandoned = true;
    drop_queued(file, &store.urgent);
    drop_queued(file, &store.wanted);
    if (file->arriving)
        ht_requests_finish_before_exit();
    else
        free_file(file);
}

void ht_stored_file_fail(ht_stored_file *file, GError *error)
{
    if (file->failure)
        g_error_free(error);
    else
        file->failure = error;
    file->abandoned = true;
    g_cond_broadcast(&file->changed);
}

/* ---- Wanting ranges ---- */

ht_stored_range *ht_range_before(const ht_stored_file *file, int64_t offset)
{
    GTreeNode *after = g_tree_upper_bound(file->ranges, &offset);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(file->ranges);
    return node ? g_tree_node_value(node) : NULL;
}

ht_stored_range *ht_range_add(ht_stored_file *file, int64_t offset, int64_t bytes, bool guessed)
{
    ht_stored_range *range = g_new(ht_stored_range, 1);
    /* A guess has served its purpose once any of it is read. */
    *range = (ht_stored_range){
        file, offset, bytes, .guessed = guessed, .unread = guessed ? 1 : bytes, .link.data = range};
    g_tree_insert(file->ranges, &range->offset, range);
    count(range, 1);
    requeue(range);
    return range;
}

static bool can_extend(const ht_stored_range *range, int64_t start, int64_t end)
{
    return range && range->state == HT_RANGE_QUEUED && !range->guessed &&
           start - (range->offset + range->bytes) <= WIDEST_GAP &&
           end - range->offset <= HT_LARGEST_RANGE;
}

void ht_ranges_want(ht_stored_file *file, int64_t offset, int64_t bytes, bool guessed)
{
    if (offset < 0 || offset >= file->size || file->abandoned)
        return;
    for (int64_t at = offset, end = offset + MIN(bytes, file->size - offset), stop; at < end;
         at = stop) {
        ht_stored_range *before = ht_range_before(file, at);
        stop = before ? before->offset + before->bytes : 0;
        if (stop > at)
            continue;
        GTreeNode *after = g_tree_upper_bound(file->ranges, &at);
        stop = MIN(end, at + HT_LARGEST_RANGE);
        stop = after ? MIN(stop, *(const int64_t *)g_tree_node_key(after)) : stop;
        if (!guessed && can_extend(before, at, stop)) {
            before->bytes = stop - before->offset;
            before->unread += stop - at;
        } else {
            ht_range_add(file, at, stop - at, guessed);
        }
    }
}

void ht_ranges_want_check(ht_stored_file *file)
{
    if (!file->abandoned && !g_tree_lookup(file->ranges, &(int64_t){HT_CHECK_OFFSET}))
        ht_range_add(file, HT_CHECK_OFFSET, 0, false);
}

/* ---- Reading them ---- */

void ht_range_hold(ht_stored_range *range)
{
    if (range->readers++ == 0)
        requeue(range);
}

void ht_range_release(ht_stored_range *range, int64_t bytes_read)
{
    range->readers--;
    store.bytes_read += bytes_read;
    mark_read(range, bytes_read);
    /* A range that was announced or guessed in vain would keep read-ahead from its memory. */
    for (ht_stored_range *oldest; (oldest = g_queue_peek_head(&store.unread)) &&
                                  store.bytes_read - oldest->queued_at > STALE_BYTES;)
        mark_read(oldest, INT64_MAX);
}

/* ---- Fetching them ---- */

ht_stored_range *ht_range_take(bool held_only)
{
    ht_stored_range *range = g_queue_peek_head(&store.urgent);
    if (!range && !held_only && store.ahead_bytes < HT_AHEAD_BYTES)
        range = g_queue_peek_head(&store.wanted);
    if (!range)
        return NULL;
    count(range, -1);
    range->state = HT_RANGE_ARRIVING;
    count(range, 1);
    requeue(range);
    if (range->offset == HT_CHECK_OFFSET)
        range->file->unverified = false;
    while (store.bytes > MOST_BYTES && store.spent.head)
        drop(store.spent.head->data);
    return range;
}

static bool check_answer(const ht_stored_range *range, const ht_remote_answer *answer,
                         GError **error)
{
    ht_stored_file *file = range->file;
    if (file->size < 0) {
        file->size = answer->size;
        file->version = g_strdup(answer->version);
        return true;
    }
    file->unverified |= answer->size < 0;
    bool is_same = answer->size < 0 ||
                   (answer->size == file->size && g_str_equal(answer->version, file->version));
    return (is_same && answer->bytes == range->bytes) ||
           ht_fail(error, HT_FAILED, "the file changed while it was being read; run again");
}

void ht_range_end(ht_stored_range *range, bool succeeded, const ht_remote_answer *answer)
{
    ht_stored_file *file = range->file;
    GError *error = NULL;
    /* A file that vanishes after its first answer has failed, and is not merely absent. */
    file->absent |= answer->absent && file->size < 0;
    if (!succeeded)
        ht_fail(&error, HT_FAILED, "%s", answer->cause);
    if (!succeeded || !check_answer(range, answer, &error))
        ht_stored_file_fail(file, error);
    count(range, -1);
    range->state = HT_RANGE_ENDED;
    range->data = answer->data;
    range->bytes = file->failure ? range->bytes : answer->bytes;
    count(range, 1);
    requeue(range);
    bool was_announced = !range->guessed;
    if (range->offset == HT_CHECK_OFFSET)
        drop(range);
    /* If these were the last bytes, their check is over by the time that the job asks for it. */
    if (was_announced && file->unverified && !file->queued && !file->arriving)
        ht_ranges_want_check(file);
    g_cond_broadcast(&file->changed);
    if (!file->handles && !file->arriving)
        free_file(file);
}
