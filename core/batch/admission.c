/* A counting semaphore with a ticket queue, so that a large file which needs every token is not
 * starved by small ones. It also spreads jobs over the devices, and counts each device's
 * failures. */
#include "batch/admission.h"

#include <string.h>

#include "base/lock.h"
#include "base/machine.h"
#include "formats/formats.h"

/* A file gets a token for each this many bytes of its pixels. */
#define PIXEL_BYTES_PER_TOKEN (64 << 20)
/* With less memory than this, a job's tiles would be small and mostly halo. */
#define LEAST_MEMORY (24 << 20)
/* How much idle workspace is kept for each token, if there is no ceiling. */
#define IDLE_BYTES_PER_TOKEN (32 << 20)

/* A device may fail a job for a passing reason, such as another program's use of its memory. */
enum { TOLERATED_FAILURES = 2, MOST_DEVICES = 64 };

struct ht_admission {
    ht_engine *engine;
    GMutex lock;
    GCond changed;
    int taken;
    int capacity; /* 0 until a file is done, and meanwhile jobs run one at a time */
    int64_t tickets, served;
    int devices_left;
    int busy[MOST_DEVICES]; /* the jobs on each device, by ht_lease.turn */
    int failures[MOST_DEVICES];
    int epoch; /* counts failures; those of jobs that ran together count as one */
    uint64_t lost;
};

ht_admission *ht_admission_new(ht_engine *engine)
{
    ht_admission *self = g_new0(ht_admission, 1);
    self->engine = engine;
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    return self;
}

void ht_admission_free(ht_admission *self)
{
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}

/* The part of a memory ceiling for this many tokens. A quarter is held back for workspaces that are
 * idle, or larger than their job needs. */
static int64_t part_of(int64_t ceiling, int tokens, int capacity)
{
    return ceiling ? MAX(ceiling / 4 * 3 / capacity * tokens, 1) : 0;
}

/* The memory for all files together: the `memory` option, or else what the limit of a container or
 * a cluster job allows. 0 means no ceiling. */
static int64_t host_ceiling(const ht_admission *self)
{
    const ht_allowance *allowance = ht_machine_allowance();
    int64_t given = ht_engine_options(self->engine)->memory;
    return given || !allowance->limits_memory ? given : allowance->pixel_memory;
}

static int64_t lowest_ceiling(const ht_admission *self)
{
    int64_t host = host_ceiling(self), device = ht_engine_options(self->engine)->device_memory;
    return host && device ? MIN(host, device) : host + device;
}

/* A small file's tiles are brief, and each time that one goes to the device or comes back, a core
 * may idle for a moment. One file more than there are workers fills those gaps. */
int ht_admission_capacity(const ht_admission *self)
{
    int workers = ht_engine_workers(self->engine);
    int64_t memory = part_of(lowest_ceiling(self), 1, workers + 1);
    bool is_bound = workers == 1 || ht_engine_options(self->engine)->threads ||
                    (memory && memory < LEAST_MEMORY);
    return is_bound ? workers : workers + 1;
}

static int tokens_wanted(const ht_admission *self, double bytes, int64_t files_left)
{
    int capacity = MAX(self->capacity, 1);
    int64_t memory = part_of(lowest_ceiling(self), 1, capacity);
    int64_t least = MAX(capacity / files_left, memory ? ht_ceil_div(LEAST_MEMORY, memory) : 1);
    return (int)MIN(MAX(bytes / PIXEL_BYTES_PER_TOKEN, (double)least), capacity);
}

static int least_busy_turn(const ht_admission *self)
{
    int best = 0;
    for (int turn = 1; turn < self->devices_left; turn++)
        best = self->busy[turn] < self->busy[best] ? turn : best;
    return best;
}

static ht_grant make_grant(ht_admission *self, ht_job *job, int tokens)
{
    const ht_context_options *options = ht_engine_options(self->engine);
    int capacity = MAX(self->capacity, 1);
    int64_t ceiling = lowest_ceiling(self);
    ht_grant grant = {tokens, tokens == capacity, self->epoch, {.lost = self->lost}};
    ht_lease *lease = &grant.lease;
    lease->turn = least_busy_turn(self);
    lease->device_memory =
        grant.alone ? options->device_memory : part_of(options->device_memory, tokens, capacity);
    job->threads = grant.alone ? 0 : tokens;
    job->keep_workspaces = !grant.alone;
    job->memory = grant.alone ? 0 : part_of(host_ceiling(self), tokens, capacity);
    if (self->capacity && !(grant.alone && ceiling)) {
        lease->idle_bytes = ceiling ? ceiling / 8 : (int64_t)IDLE_BYTES_PER_TOKEN * capacity;
        lease->excess_bytes = lease->idle_bytes / capacity;
    }
    self->taken += tokens;
    self->busy[lease->turn]++;
    return grant;
}

void ht_admission_await(ht_admission *self)
{
    HT_HOLD(&self->lock);
    while (self->taken >= MAX(self->capacity, 1) || self->served < self->tickets)
        g_cond_wait(&self->changed, &self->lock);
}

ht_grant ht_admission_acquire(ht_admission *self, ht_job *job, int64_t files_left)
{
    /* The job can only open its file once it knows its memory, so the size has to be guessed. */
    const ht_format *format = ht_format_to_read(job->input);
    double bytes = files_left > 1 && format->guess_bytes ? format->guess_bytes(job->input) : 0;
    HT_HOLD(&self->lock);
    int64_t ticket = self->tickets++;
    while (ticket != self->served ||
           self->taken + tokens_wanted(self, bytes, files_left) > MAX(self->capacity, 1))
        g_cond_wait(&self->changed, &self->lock);
    self->served++;
    g_cond_broadcast(&self->changed);
    return make_grant(self, job, tokens_wanted(self, bytes, files_left));
}

void ht_admission_release(ht_admission *self, ht_grant *grant)
{
    HT_HOLD(&self->lock);
    if (!grant->tokens)
        return;
    self->taken -= grant->tokens;
    self->busy[grant->lease.turn]--;
    grant->tokens = 0;
    g_cond_broadcast(&self->changed);
}

/* Many failures may all come from one file that is tried again and again, so a device is given up
 * only if it then fails a trivial kernel too. */
static void count_failure(ht_admission *self, int device)
{
    if (++self->failures[device] <= TOLERATED_FAILURES)
        return;
    self->failures[device] = 0;
    if (!ht_engine_device_responds(self->engine, device))
        self->lost |= 1ULL << device;
}

bool ht_admission_record(ht_admission *self, const ht_grant *grant, bool succeeded)
{
    uint64_t devices = ht_engine_device_set(self->engine);
    HT_HOLD(&self->lock);
    bool is_new_failure = grant->lease.failed && grant->epoch == self->epoch;
    self->epoch += is_new_failure;
    for (int i = 0; is_new_failure && i < MOST_DEVICES; i++)
        if ((grant->lease.failed & ~self->lost) >> i & 1)
            count_failure(self, i);
    int left = __builtin_popcountll(devices & ~self->lost);
    /* The only device has done a job since it last failed, so it is well again. */
    if (succeeded && left == 1 && grant->epoch == self->epoch)
        memset(self->failures, 0, sizeof self->failures);
    if (succeeded && (!self->capacity || left > self->devices_left)) {
        self->capacity = ht_admission_capacity(self);
        g_cond_broadcast(&self->changed);
    }
    if (self->capacity)
        self->devices_left = left;
    return left > 0 || !devices;
}
