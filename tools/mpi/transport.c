/* Every MPI call is non-blocking and is made under one mutex. Notices go to rank 0, which also
 * keeps the counter, and which passes alarms and signals on to the other ranks. */
#include "transport.h"

#include <mpi.h>
#include <string.h>

#include "../cli/signals.h"
#include "base/lock.h"

enum { TAG_COMM, TAG_NOTICE, TAG_REPLY };

/* The transport's own kinds of notice are numbered after the topics. */
enum { ALARM = TOPIC_COUNT, STOP, NUMBER, DRAIN };

/* Sleeps are in microseconds. Other ranks wait for rank 0's listener, so that one polls more
 * often. */
enum { LONGEST_SLEEP = 500, LONGEST_IDLE_SLEEP = 10000, TRIES_BEFORE_SLEEP = 20 };

struct transport {
    ht_comm comm; /* first, so that its callbacks can cast it to the transport */
    GMutex mpi;
    GThread *listener;
    atomic_bool closing, told_of_signal;
    atomic_int signal, drains;

    /* Only rank 0 uses these. */
    GMutex handling; /* held while a notice is handled */
    struct {
        transport_handler *handler;
        void *user;
    } topics[TOPIC_COUNT];
    _Atomic int64_t next_number;
    int drained; /* how many ranks are waiting in transport_drain */
};

static void back_off(int *tries, int longest)
{
    *tries = MIN(*tries + 1, longest);
    if (*tries > TRIES_BEFORE_SLEEP)
        g_usleep(MIN((*tries - TRIES_BEFORE_SLEEP) * (longest / 50), longest));
}

static void complete(transport *self, MPI_Request *request)
{
    for (int done = false, tries = 0; !done; back_off(&tries, done ? 0 : LONGEST_SLEEP)) {
        HT_HOLD(&self->mpi);
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    }
}

static void send_tagged(transport *self, int to, int tag, const void *data, size_t bytes)
{
    MPI_Request request;
    g_mutex_lock(&self->mpi);
    MPI_Isend(data, (int)bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    g_mutex_unlock(&self->mpi);
    complete(self, &request);
}

/* NULL if nothing has come. `from` may be MPI_ANY_SOURCE, and is set to the sender. */
static GBytes *try_receive(transport *self, int *from, int tag)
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

static GBytes *receive_tagged(transport *self, int from, int tag)
{
    for (int tries = 0;; back_off(&tries, LONGEST_SLEEP)) {
        GBytes *message = try_receive(self, &from, tag);
        if (message)
            return message;
    }
}

/* ---- Notices: a kind in one byte, and its data ---- */

static void send_notice(transport *self, int to, int kind, const void *data, size_t bytes)
{
    g_autofree char *notice = g_malloc(1 + bytes);
    notice[0] = (char)kind;
    memcpy(notice + 1, data, bytes);
    send_tagged(self, to, TAG_NOTICE, notice, 1 + bytes);
}

static void take_alarm(transport *self, int kind, const char *data)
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

/* Rank 0's reply is a notice too, so that it cannot overtake an earlier one. */
static void count_drained(transport *self)
{
    if (ht_comm_is_root(&self->comm) && ++self->drained < self->comm.size)
        return;
    self->drained = 0;
    for (int rank = 1; ht_comm_is_root(&self->comm) && rank < self->comm.size; rank++)
        send_notice(self, rank, DRAIN, "", 0);
    self->drains++;
}

static void take_notice(transport *self, int from, int kind, const char *data, size_t bytes)
{
    HT_HOLD(&self->handling);
    if (kind == ALARM || kind == STOP)
        take_alarm(self, kind, data);
    else if (kind == NUMBER)
        send_tagged(self, from, TAG_REPLY, &(int64_t){self->next_number++}, sizeof(int64_t));
    else if (kind == DRAIN)
        count_drained(self);
    else
        self->topics[kind].handler(self->topics[kind].user, from, data, bytes);
}

static void notify_root(transport *self, int kind, const void *data, size_t bytes)
{
    if (ht_comm_is_root(&self->comm))
        take_notice(self, 0, kind, data, bytes);
    else
        send_notice(self, 0, kind, data, bytes);
}

void transport_set_handler(transport *self, transport_topic topic, transport_handler *handler,
                           void *user)
{
    HT_HOLD(&self->handling);
    self->topics[topic].handler = handler;
    self->topics[topic].user = user;
}

void transport_notify(transport *self, transport_topic topic, const void *data, size_t bytes)
{
    notify_root(self, (int)topic, data, bytes);
}

void transport_drain(transport *self)
{
    int before = self->drains;
    notify_root(self, DRAIN, "", 0);
    for (int tries = 0; self->drains == before;)
        back_off(&tries, LONGEST_IDLE_SLEEP);
}

int64_t transport_next_number(transport *self)
{
    if (ht_comm_is_root(&self->comm))
        return self->next_number++;
    notify_root(self, NUMBER, "", 0);
    g_autoptr(GBytes) reply = receive_tagged(self, 0, TAG_REPLY);
    return *(const int64_t *)g_bytes_get_data(reply, NULL);
}

bool transport_is_stopped(transport *self)
{
    int64_t number = signals_caught();
    if (!number)
        return self->signal != 0;
    /* mpirun kills a second after it has asked, and does not wait for a tidy end. */
    ht_comm_remove_temp_files(&self->comm);
    if (!atomic_exchange(&self->told_of_signal, true))
        notify_root(self, STOP, &number, sizeof number);
    return true;
}

static void *listen_for_notices(void *user)
{
    transport *self = user;
    for (int tries = 0; !self->closing;) {
        transport_is_stopped(self);
        int from = MPI_ANY_SOURCE;
        g_autoptr(GBytes) notice = try_receive(self, &from, TAG_NOTICE);
        if (!notice) {
            back_off(&tries, ht_comm_is_root(&self->comm) ? LONGEST_SLEEP : LONGEST_IDLE_SLEEP);
            continue;
        }
        size_t bytes = 0;
        const char *data = g_bytes_get_data(notice, &bytes);
        take_notice(self, from, data[0], data + 1, bytes - 1);
        tries = 0;
    }
    return NULL;
}

/* ---- The core's communicator ---- */

static void send_to_rank(ht_comm *comm, int to, const void *data, size_t bytes)
{
    send_tagged((transport *)comm, to, TAG_COMM, data, bytes);
}

static GBytes *receive_from_rank(ht_comm *comm, int from)
{
    return receive_tagged((transport *)comm, from, TAG_COMM);
}

static void raise_alarm(ht_comm *comm, int64_t barrier)
{
    notify_root((transport *)comm, ALARM, &barrier, sizeof barrier);
}

transport *transport_open(const char *host)
{
    transport *self = g_new0(transport, 1);
    self->comm.host = host;
    self->comm.send = send_to_rank;
    self->comm.receive = receive_from_rank;
    self->comm.raise_alarm = raise_alarm;
    MPI_Comm_rank(MPI_COMM_WORLD, &self->comm.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self->comm.size);
    self->listener = g_thread_new("listener", listen_for_notices, self);
    return self;
}

int transport_close(transport *self)
{
    transport_is_stopped(self);
    self->told_of_signal = true; /* a notice from now on would never be taken */
    transport_drain(self);
    self->closing = true;
    g_thread_join(self->listener);
    int number = self->signal;
    ht_comm_clear(&self->comm);
    g_free(self);
    return number;
}

ht_comm *transport_comm(transport *self)
{
    return &self->comm;
}
