#include "batch/admission.h"

#include <string.h>

#include "base/lock.h"
#include "base/machine.h"
#include "formats/formats.h"

#define PIXEL_BYTES_PER_SEAT (64 << 20)
/* With less, tiles would be small and mostly halo. */
#define LEAST_MEMORY (24 << 20)
#define IDLE_BYTES_PER_SEAT (32 << 20)

/* A device may fail a job for a passing reason, such as another program's use of its memory. */
enum { FAILURES_FORGIVEN = 2, MOST_DEVICES = 64 };

struct ht_admission {
    ht_engine *engine;
    GMutex lock;
    GCond changed;
    int taken;
    int count; /* 0 until a file is done: the devices are unknown, and the programs unbuilt */
    int64_t tickets, served;
    int devices_left;
    int busy[MOST_DEVICES]; /* jobs, by turn */
    int failures[MOST_DEVICES];
    int setbacks; /* jobs that were running at the same time count as one */
    uint64_t lost;
};

ht_admission *ht_admission_new(ht_engine *engine)
{
    ht_admission *seats = g_new0(ht_admission, 1);
    seats->engine = engine;
    g_mutex_init(&seats->lock);
    g_cond_init(&seats->changed);
    return seats;
}

void ht_admission_free(ht_admission *seats)
{
    g_cond_clear(&seats->changed);
    g_mutex_clear(&seats->lock);
    g_free(seats);
}

/* A quarter of a ceiling is left for slots that are idle, or larger than their job needs. */
static int64_t part_of(int64_t ceiling, int seats, int count)
{
    return ceiling ? MAX(ceiling / 4 * 3 / count * seats, 1) : 0;
}

/* What the files must share, or 0: --memory, or what the limit of a container or a job allows. */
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
int ht_admission_most(const ht_admission *seats)
{
    int workers = ht_engine_workers(seats->engine);
    int64_t memory = part_of(lowest_ceiling(seats), 1, workers + 1);
    bool is_bound = workers == 1 || ht_engine_options(seats->engine)->threads ||
                    (memory && memory < LEAST_MEMORY);
    return is_bound ? workers : workers + 1;
}

static int seats_wanted(const ht_admission *self, double bytes, int64_t files_left)
{
    int count = MAX(self->count, 1);
    int64_t memory = part_of(lowest_ceiling(self), 1, count);
    int64_t least = MAX(count / files_left, memory ? ht_ceil_div(LEAST_MEMORY, memory) : 1);
    return (int)MIN(MAX(bytes / PIXEL_BYTES_PER_SEAT, (double)least), count);
}

static int least_busy_turn(const ht_admission *self)
{
    int best = 0;
    for (int turn = 1; turn < self->devices_left; turn++)
        best = self->busy[turn] < self->busy[best] ? turn : best;
    return best;
}

static ht_seating seat(ht_admission *self, ht_job *job, int seats)
{
    const ht_context_options *options = ht_engine_options(self->engine);
    int count = MAX(self->count, 1);
    int64_t ceiling = lowest_ceiling(self);
    ht_seating seating = {seats, seats == count, self->setbacks, {.lost = self->lost}};
    ht_lease *share = &seating.share;
    share->turn = least_busy_turn(self);
    share->device_memory =
        seating.alone ? options->device_memory : part_of(options->device_memory, seats, count);
    job->threads = seating.alone ? 0 : seats;
    job->keep_workspaces = !seating.alone;
    job->memory = seating.alone ? 0 : part_of(host_ceiling(self), seats, count);
    if (self->count && !(seating.alone && ceiling)) {
        share->idle_bytes = ceiling ? ceiling / 8 : (int64_t)IDLE_BYTES_PER_SEAT * count;
        share->excess_bytes = share->idle_bytes / count;
    }
    self->taken += seats;
    self->busy[share->turn]++;
    return seating;
}

void ht_admission_await(ht_admission *seats)
{
    HT_HOLD(&seats->lock);
    while (seats->taken >= MAX(seats->count, 1) || seats->served < seats->tickets)
        g_cond_wait(&seats->changed, &seats->lock);
}

ht_seating ht_admission_take(ht_admission *seats, ht_job *job, int64_t files_left)
{
    const ht_format *format = ht_format_to_read(job->input);
    double bytes = files_left > 1 && format->guess_bytes ? format->guess_bytes(job->input) : 0;
    HT_HOLD(&seats->lock);
    int64_t ticket = seats->tickets++;
    while (ticket != seats->served ||
           seats->taken + seats_wanted(seats, bytes, files_left) > MAX(seats->count, 1))
        g_cond_wait(&seats->changed, &seats->lock);
    seats->served++;
    g_cond_broadcast(&seats->changed);
    return seat(seats, job, seats_wanted(seats, bytes, files_left));
}

void ht_admission_give_back(ht_admission *seats, ht_seating *seating)
{
    HT_HOLD(&seats->lock);
    if (!seating->count)
        return;
    seats->taken -= seating->count;
    seats->busy[seating->share.turn]--;
    seating->count = 0;
    g_cond_broadcast(&seats->changed);
}

/* One file, tried again and again, may be what makes a sound device fail. */
static void count_failure(ht_admission *self, int device)
{
    if (++self->failures[device] <= FAILURES_FORGIVEN)
        return;
    self->failures[device] = 0;
    if (!ht_engine_device_responds(self->engine, device))
        self->lost |= 1ULL << device;
}

bool ht_admission_learn(ht_admission *seats, const ht_seating *seating, bool succeeded)
{
    uint64_t devices = ht_engine_device_set(seats->engine);
    HT_HOLD(&seats->lock);
    bool is_news = seating->share.failed && seating->setbacks == seats->setbacks;
    seats->setbacks += is_news;
    for (int i = 0; is_news && i < MOST_DEVICES; i++)
        if ((seating->share.failed & ~seats->lost) >> i & 1)
            count_failure(seats, i);
    int left = __builtin_popcountll(devices & ~seats->lost);
    /* The only device has done a job since it last failed, so it is well again. */
    if (succeeded && left == 1 && seating->setbacks == seats->setbacks)
        memset(seats->failures, 0, sizeof seats->failures);
    if (succeeded && (!seats->count || left > seats->devices_left)) {
        seats->count = ht_admission_most(seats);
        g_cond_broadcast(&seats->changed);
    }
    if (seats->count)
        seats->devices_left = left;
    return left > 0 || !devices;
}
