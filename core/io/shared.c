/* Builds the operations on shared files from the messages of comm.h. The ranks write their own
 * pixels to the file system, so only numbers, names and unfinished blocks travel as messages. */
#include "io/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "io/bytes.h"
#include "io/comm.h"

bool ht_shared_is_root(const ht_comm *comm)
{
    return ht_comm_is_root(comm);
}

int64_t ht_shared_portion(const ht_comm *comm, int64_t bytes)
{
    return comm ? bytes / comm->size : bytes;
}

bool ht_shared_agree(ht_comm *comm, const char *subject, int64_t fact, GError **error)
{
    return ht_comm_barrier(comm, subject, fact, error);
}

bool ht_shared_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error)
{
    return ht_comm_sum(comm, numbers, count, error);
}

/* ---- One file on several hosts ---- */

/* An NFS client that holds a lock on part of a file writes back only the bytes that it changed, not
 * whole pages, and it drops its cache when it takes the lock. Other file systems need no lock and
 * some refuse one, so a failure is ignored here: check_coherence tells whether all is well. */
static void distrust_cache(int fd)
{
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1});
}

bool ht_file_exchange(ht_comm *comm, int fd, GError **error)
{
    if (!comm)
        return true;
    if (!ht_file_flush(fd, error) || !ht_comm_barrier(comm, "exchange", 0, error))
        return false;
    distrust_cache(fd);
    return true;
}

/* Hosts that each cache a file for themselves undo one another's writes, and no call fails. So each
 * rank marks one byte of a page that all have read, and then looks for every mark. The file is
 * empty before and after. */
static bool check_coherence(ht_comm *comm, int fd, const char *folder, GError **error)
{
    g_autofree char *marks = g_malloc(comm->size);
    if (!ht_file_resize(fd, comm->size, error) || !ht_file_exchange(comm, fd, error) ||
        !ht_read_at(fd, marks, comm->size, 0, error) ||
        !ht_comm_barrier(comm, "cached", 0, error) || !ht_write_at(fd, "x", 1, comm->rank, error) ||
        !ht_file_exchange(comm, fd, error) || !ht_read_at(fd, marks, comm->size, 0, error))
        return false;
    if (memchr(marks, 0, comm->size))
        return ht_fail(error, HT_FAILED,
                       "the file system of %s loses what hosts write to one file; use another or, "
                       "if it is NFS, mend its locking",
                       folder);
    return ht_comm_barrier(comm, "marked", 0, error) && ht_file_resize(fd, 0, error) &&
           ht_file_exchange(comm, fd, error);
}

bool ht_shared_open(ht_comm *comm, const char *folder, const char *hidden, int *fd, GError **error)
{
    if (hidden)
        ht_comm_note_temp_file(comm, hidden);
    if (!ht_comm_barrier(comm, "join", 0, error))
        return false;
    const char *own = hidden ? strrchr(hidden, '/') : NULL;
    g_autoptr(GBytes) name =
        ht_comm_broadcast(comm, own ? g_bytes_new(own, strlen(own) + 1) : NULL);
    g_autofree char *path = g_strconcat(folder, g_bytes_get_data(name, NULL), NULL);
    if (!hidden) {
        ht_comm_note_temp_file(comm, path);
        *fd = open(path, O_RDWR | O_CLOEXEC);
    }
    if (*fd < 0)
        return ht_fail(error, HT_FAILED,
                       "rank 0's file in %s cannot be opened here (%s); use a folder that all "
                       "hosts share",
                       folder, g_strerror(errno));
    return check_coherence(comm, *fd, folder, error);
}

/* ---- Blocks that no one rank has all of ---- */

/* Each fragment is one message for its description, and then its data in as many as that takes. An
 * empty message follows the last fragment. */
static void send_fragments(ht_comm *comm, int to, const ht_fragment_store *store)
{
    ht_fragment fragment;
    for (const char *data; (data = store->take(store->user, &fragment));) {
        comm->send(comm, to, &fragment, sizeof fragment);
        for (int64_t at = 0; at < fragment.bytes; at += HT_MESSAGE_BYTES)
            comm->send(comm, to, data + at, MIN(HT_MESSAGE_BYTES, fragment.bytes - at));
    }
    comm->send(comm, to, "", 0);
}

/* Missing samples are zero, so a bitwise OR merges two fragments. After a failure the messages are
 * still received, so that the sender can go on. */
static void receive_fragment(ht_comm *comm, int from, const ht_fragment *fragment,
                             const ht_fragment_store *store, GError **error)
{
    uint8_t *ours = *error ? NULL : store->find(store->user, fragment);
    for (int64_t at = 0; at < fragment->bytes; at += HT_MESSAGE_BYTES) {
        g_autoptr(GBytes) part = comm->receive(comm, from);
        size_t count = 0;
        const uint8_t *theirs = g_bytes_get_data(part, &count);
        for (size_t i = 0; ours && i < count; i++)
            ours[at + i] |= theirs[i];
    }
    if (ours)
        store->merged(store->user, fragment);
}

bool ht_shared_join_fragments(ht_comm *comm, const ht_fragment_store *store, GError **error)
{
    if (!comm)
        return true;
    if (!ht_comm_barrier(comm, "fragments", 0, error))
        return false;
    for (int child = 0, from; (from = ht_comm_child(comm, child)) >= 0;) {
        g_autoptr(GBytes) message = comm->receive(comm, from);
        if (g_bytes_get_size(message))
            receive_fragment(comm, from, g_bytes_get_data(message, NULL), store, error);
        else
            child++;
    }
    if (!ht_comm_is_root(comm))
        send_fragments(comm, ht_comm_parent(comm), store);
    return !*error;
}
