/* Every collective operation passes messages up the tree of ranks to the root, combining them on
 * the way, and then broadcasts the result down the same tree. */
#include "io/comm.h"

#include <string.h>
#include <unistd.h>

#include "base/lock.h"

/* What a rank sends to its parent at a barrier, for itself and all the ranks below it. Of several
 * errors, the one with the highest gravity is reported. */
typedef struct verdict {
    /* A hash of the barrier's subject and fact. */
    uint64_t agenda;
    int code, gravity; /* 0 if all is well */
    char message[];
} verdict;

void ht_comm_clear(ht_comm *comm)
{
    g_clear_error(&comm->error);
    g_clear_slist(&comm->temp_files, g_free);
}

int ht_comm_parent(const ht_comm *comm)
{
    return comm->rank ? comm->rank & (comm->rank - 1) : -1;
}

int ht_comm_child(const ht_comm *comm, int number)
{
    int64_t step = (int64_t)1 << number;
    return comm->rank % (2 * step) == 0 && comm->rank + step < comm->size ? (int)(comm->rank + step)
                                                                          : -1;
}

static void send_bytes(ht_comm *comm, int to, GBytes *bytes)
{
    comm->send(comm, to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *ht_comm_broadcast(ht_comm *comm, GBytes *bytes)
{
    if (comm->rank)
        bytes = comm->receive(comm, ht_comm_parent(comm));
    for (int i = 0; ht_comm_child(comm, i) >= 0; i++)
        send_bytes(comm, ht_comm_child(comm, i), bytes);
    return bytes;
}

static GBytes *new_verdict(uint64_t agenda, int code, int gravity, const char *message)
{
    size_t length = strlen(message) + 1;
    verdict *made = g_malloc0(sizeof *made + length);
    made->agenda = agenda;
    made->code = code;
    made->gravity = gravity;
    memcpy(made->message, message, length);
    return g_bytes_new_take(made, sizeof *made + length);
}

enum { CANCELLED = 1, AFTERMATH, FAILURE };

/* Once the alarm is raised, the root removes the shared files, which may make the other ranks fail.
 * Such a failure must not hide the one that caused it. */
static int gravity_of(const ht_comm *comm, const GError *own)
{
    if (own->code == HT_CANCELLED)
        return CANCELLED;
    return comm->rank && ht_comm_is_alarmed(comm) ? AFTERMATH : FAILURE;
}

static GBytes *combine_verdicts(GBytes *ours, GBytes *theirs)
{
    const verdict *a = g_bytes_get_data(ours, NULL), *b = g_bytes_get_data(theirs, NULL);
    if (a->code || b->code || a->agenda == b->agenda)
        return g_bytes_ref(b->gravity > a->gravity ? theirs : ours);
    return new_verdict(0, HT_FAILED, FAILURE,
                       "the ranks disagree about the job; each must see the same files, pipeline "
                       "and plugins, under the same names");
}

static GError *run_barrier(ht_comm *comm, uint64_t agenda, const GError *own)
{
    int gravity = own ? gravity_of(comm, own) : 0;
    if (own && !ht_comm_is_alarmed(comm))
        comm->raise_alarm(comm, comm->barriers + 1);
    g_autofree char *message = own && comm->rank ? g_strdup_printf("rank %d on %s: %s", comm->rank,
                                                                   comm->host, own->message)
                                                 : g_strdup(own ? own->message : "");
    GBytes *branch = new_verdict(agenda, own ? own->code : 0, gravity, message);
    for (int i = 0; ht_comm_child(comm, i) >= 0; i++) {
        g_autoptr(GBytes) ours = branch;
        g_autoptr(GBytes) theirs = comm->receive(comm, ht_comm_child(comm, i));
        branch = combine_verdicts(ours, theirs);
    }
    if (comm->rank) {
        send_bytes(comm, ht_comm_parent(comm), branch);
        g_clear_pointer(&branch, g_bytes_unref);
    }
    g_autoptr(GBytes) agreed = ht_comm_broadcast(comm, branch);
    const verdict *all = g_bytes_get_data(agreed, NULL);
    comm->barriers++;
    return all->code ? g_error_new_literal(ht_error_domain(), all->code, all->message) : NULL;
}

bool ht_comm_barrier(ht_comm *comm, const char *subject, int64_t fact, GError **error)
{
    if (!comm)
        return !error || !*error;
    if (!comm->error)
        comm->error = run_barrier(comm, (uint64_t)g_str_hash(subject) << 32 ^ fact, *error);
    if (!comm->error)
        return true;
    g_clear_error(error);
    *error = g_error_copy(comm->error);
    return false;
}

static void reduce_part(ht_comm *comm, char *items, size_t bytes, size_t item_bytes,
                        ht_reduction *reduce)
{
    for (int i = 0; ht_comm_child(comm, i) >= 0; i++) {
        g_autoptr(GBytes) theirs = comm->receive(comm, ht_comm_child(comm, i));
        const char *others = g_bytes_get_data(theirs, NULL);
        for (size_t at = 0; at < bytes; at += item_bytes)
            reduce(items + at, others + at, item_bytes);
    }
    if (comm->rank)
        comm->send(comm, ht_comm_parent(comm), items, bytes);
    g_autoptr(GBytes) all = ht_comm_broadcast(comm, comm->rank ? NULL : g_bytes_new(items, bytes));
    memcpy(items, g_bytes_get_data(all, NULL), bytes);
}

bool ht_comm_all_reduce(ht_comm *comm, void *items, int64_t count, size_t item_bytes,
                        ht_reduction *reduce, GError **error)
{
    size_t bytes = count * item_bytes, part = HT_MESSAGE_BYTES / item_bytes * item_bytes;
    if (!ht_comm_barrier(comm, "all-reduce", (int64_t)bytes, error))
        return false;
    for (size_t at = 0; comm && at < bytes; at += part)
        reduce_part(comm, (char *)items + at, MIN(part, bytes - at), item_bytes, reduce);
    return true;
}

static void add(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    *(int64_t *)item += *(const int64_t *)other;
}

bool ht_comm_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error)
{
    return ht_comm_all_reduce(comm, numbers, count, sizeof *numbers, add, error);
}

void ht_comm_note_temp_file(ht_comm *comm, const char *path)
{
    HT_HOLD(&comm->lock);
    comm->temp_files = g_slist_prepend(comm->temp_files, g_strdup(path));
}

void ht_comm_remove_temp_files(ht_comm *comm)
{
    HT_HOLD(&comm->lock);
    for (const GSList *each = comm->temp_files; each; each = each->next)
        unlink(each->data);
    g_clear_slist(&comm->temp_files, g_free);
}
