#include "host.h"

#include <glib.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include "base/machine.h"

enum { THREADS_OF_A_CORE = 2 };

/* A processor that several ranks may run on counts in part for each. */
static int count_threads(const cpu_set_t *masks, int seats, int seat)
{
    double share = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &masks[seat]))
            continue;
        int others = 0;
        for (int other = 0; other < seats; other++)
            others += other != seat && CPU_ISSET(cpu, &masks[other]);
        share += 1.0 / (1 + others);
    }
    return (int)(share + 0.75);
}

/* Launchers do this by default, as suits programs with no threads. */
static void note_narrow_binding(host *self, const cpu_set_t *masks)
{
    cpu_set_t all, launcher;
    CPU_ZERO(&all);
    for (int seat = 0; seat < self->seats; seat++) {
        if (CPU_COUNT(&masks[seat]) > THREADS_OF_A_CORE)
            return;
        CPU_OR(&all, &all, &masks[seat]);
    }
    if (sched_getaffinity(getppid(), sizeof launcher, &launcher) == 0 &&
        CPU_COUNT(&all) < CPU_COUNT(&launcher)) {
        self->bound = CPU_COUNT(&all);
        self->offered = CPU_COUNT(&launcher);
    }
}

host host_survey(void)
{
    host self = {0};
    MPI_Comm neighbours = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    MPI_Comm_rank(neighbours, &self.seat);
    MPI_Comm_size(neighbours, &self.seats);

    cpu_set_t own;
    CPU_ZERO(&own);
    /* It fails only with more processors than a mask holds. */
    bool known = sched_getaffinity(0, sizeof own, &own) == 0;
    g_autofree cpu_set_t *masks = g_new(cpu_set_t, self.seats);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, masks, sizeof own, MPI_BYTE, neighbours);
    MPI_Comm_free(&neighbours);

    int threads = known ? count_threads(masks, self.seats, self.seat)
                        : (int)g_get_num_processors() / self.seats;
    const ht_allowance *shared = ht_machine_allowance();
    self.threads = CLAMP(MIN(threads, shared->processors / self.seats), 1, ht_machine_processors());
    self.memory = shared->limits_memory && self.seats > 1 ? shared->pixel_memory / self.seats : 0;
    if (known)
        note_narrow_binding(&self, masks);
    return self;
}
