#include "post.h"

#include <mpi.h>
#include <string.h>

#include "../cli/signals.h"
#include "base/lock.h"

enum { TAG_TEAM, TAG_NOTICE, TAG_REPLY };

/* The post's own notices follow the topics. Rank 0 passes the first two on to all. */
enum { ALARM = POST_TOPICS, STOP, NUMBER, DRAIN };

/* In microseconds. Only rank 0's clerk has others waiting on it. */
enum { LONGEST_NAP = 500, LONGEST_IDLE_NAP = 10000, TRIES_BEFORE_NAPS = 20 };

struct post {
    ht_comm comm; /* first, since its callbacks hold the post by it */
    GMutex mpi;
    GThread *clerk;
    atomic_bool closing, told_of_signal;
    atomic_int signal, drains;

    /* Rank 0's. */
    GMutex desk; /* held while a notice is handled */
    struct {
        post_handler *handler;
        void *user;
    } topics[POST_TOPICS];
    _Atomic int64_t next_number;
    int drained; /* ranks */
};

static void nap(int *tries, int longest)
{
    *tries = MIN(*tries + 1, longest);
    if (*tries > TRIES_BEFORE_NAPS)
        g_usleep(MIN((*tries - TRIES_BEFORE_NAPS) * (longest / 50), longest));
}

static void complete(post *self, MPI_Request *request)
{
    for (int done = false, tries = 0; !done; nap(&tries, done ? 0 : LONGEST_NAP)) {
        HT_HOLD(&self->mpi);
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    }
}

static void send_tagged(post *self, int to, int tag, const void *data, size_t bytes)
{
    MPI_Request request;
    g_mutex_lock(&self->mpi);
    MPI_Isend(data, (int)bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    g_mutex_unlock(&self->mpi);
    complete(self, &request);
}

/* NULL if nothing has come. `from` may be MPI_ANY_SOURCE, and is set to the sender. */
static GBytes *try_receive(post *self, int *from, int tag)
{
    MPI_Request request;
    MPI_Status status;
    int found = false, bytes = 0;
    void *data = NULL;
    g_mutex_lock(&self->mpi);
    MPI_Iprobe(*from, tag, MPI_COMM_WORLD, &found, &status);
    if (found) {
        *from = status.MPI_SOURCE;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        data = g_malloc(bytes);
        MPI_Irecv(data, bytes, MPI_BYTE, *from, tag, MPI_COMM_WORLD, &request);
    }
    g_mutex_unlock(&self->mpi);
    if (!found)
        return NULL;
    complete(self, &request);
    return g_bytes_new_take(data, bytes);
}

static GBytes *receive_tagged(post *self, int from, int tag)
{
    for (int tries = 0;; nap(&tries, LONGEST_NAP)) {
        GBytes *message = try_receive(self, &from, tag);
        if (message)
            return message;
    }
}

/* ---- Notices: a kind in one byte, and its data ---- */

static void send_notice(post *self, int to, int kind, const void *data, size_t bytes)
{
    g_autofree char *notice = g_malloc(1 + bytes);
    notice[0] = (char)kind;
    memcpy(notice + 1, data, bytes);
    send_tagged(self, to, TAG_NOTICE, notice, 1 + bytes);
}

static void take_alarm(post *self, int kind, const char *data)
{
    int64_t number = 0;
    memcpy(&number, data, sizeof number);
    if (kind == ALARM ? number <= self->comm.alarm : self->signal != 0)
        return;
    if (kind == ALARM)
        self->comm.alarm = number;
    else
        self->signal = (int)number;
    for (int rank = 1; ht_comm_is_root(&self->comm) && rank < self->comm.size; rank++)
        send_notice(self, rank, kind, &number, sizeof number);
}

/* The reply is a notice too, so that it overtakes none. */
static void count_drained(post *self)
{
    if (ht_comm_is_root(&self->comm) && ++self->drained < self->comm.size)
        return;
    self->drained = 0;
    for (int rank = 1; ht_comm_is_root(&self->comm) && rank < self->comm.size; rank++)
        send_notice(self, rank, DRAIN, "", 0);
    self->drains++;
}

static void take_notice(post *self, int from, int kind, const char *data, size_t bytes)
{
    HT_HOLD(&self->desk);
    if (kind == ALARM || kind == STOP)
        take_alarm(self, kind, data);
    else if (kind == NUMBER)
        send_tagged(self, from, TAG_REPLY, &(int64_t){self->next_number++}, sizeof(int64_t));
    else if (kind == DRAIN)
        count_drained(self);
    else
        self->topics[kind].handler(self->topics[kind].user, from, data, bytes);
}

static void tell(post *self, int kind, const void *data, size_t bytes)
{
    if (ht_comm_is_root(&self->comm))
        take_notice(self, 0, kind, data, bytes);
    else
        send_notice(self, 0, kind, data, bytes);
}

void post_handle(post *self, post_topic topic, post_handler *handler, void *user)
{
    HT_HOLD(&self->desk);
    self->topics[topic].handler = handler;
    self->topics[topic].user = user;
}

void post_tell(post *self, post_topic topic, const void *data, size_t bytes)
{
    tell(self, (int)topic, data, bytes);
}

void post_drain(post *self)
{
    int before = self->drains;
    tell(self, DRAIN, "", 0);
    for (int tries = 0; self->drains == before;)
        nap(&tries, LONGEST_IDLE_NAP);
}

int64_t post_take_number(post *self)
{
    if (ht_comm_is_root(&self->comm))
        return self->next_number++;
    tell(self, NUMBER, "", 0);
    g_autoptr(GBytes) reply = receive_tagged(self, 0, TAG_REPLY);
    return *(const int64_t *)g_bytes_get_data(reply, NULL);
}

bool post_is_stopped(post *self)
{
    int64_t number = signals_caught();
    if (!number)
        return self->signal != 0;
    /* mpirun kills a second after it has asked, and does not wait for a tidy end. */
    ht_comm_remove_temp_files(&self->comm);
    if (!atomic_exchange(&self->told_of_signal, true))
        tell(self, STOP, &number, sizeof number);
    return true;
}

static void *take_notices(void *user)
{
    post *self = user;
    for (int tries = 0; !self->closing;) {
        post_is_stopped(self);
        int from = MPI_ANY_SOURCE;
        g_autoptr(GBytes) notice = try_receive(self, &from, TAG_NOTICE);
        if (!notice) {
            nap(&tries, ht_comm_is_root(&self->comm) ? LONGEST_NAP : LONGEST_IDLE_NAP);
            continue;
        }
        size_t bytes = 0;
        const char *data = g_bytes_get_data(notice, &bytes);
        take_notice(self, from, data[0], data + 1, bytes - 1);
        tries = 0;
    }
    return NULL;
}

/* ---- The comm ---- */

static void send_to_rank(ht_comm *comm, int to, const void *data, size_t bytes)
{
    send_tagged((post *)comm, to, TAG_TEAM, data, bytes);
}

static GBytes *receive_from_rank(ht_comm *comm, int from)
{
    return receive_tagged((post *)comm, from, TAG_TEAM);
}

static void raise_alarm(ht_comm *comm, int64_t meeting)
{
    tell((post *)comm, ALARM, &meeting, sizeof meeting);
}

post *post_open(const char *host)
{
    post *self = g_new0(post, 1);
    self->comm.host = host;
    self->comm.send = send_to_rank;
    self->comm.receive = receive_from_rank;
    self->comm.raise_alarm = raise_alarm;
    MPI_Comm_rank(MPI_COMM_WORLD, &self->comm.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self->comm.size);
    self->clerk = g_thread_new("clerk", take_notices, self);
    return self;
}

int post_close(post *self)
{
    post_is_stopped(self);
    self->told_of_signal = true; /* a notice from now on would never be taken */
    post_drain(self);
    self->closing = true;
    g_thread_join(self->clerk);
    int number = self->signal;
    ht_comm_clear(&self->comm);
    g_free(self);
    return number;
}

ht_comm *post_comm(post *self)
{
    return &self->comm;
}
