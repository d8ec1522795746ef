/* The ranks of a host exchange their CPU affinity masks, and each works out its part from those. */
#include "host.h"

#include <glib.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include "base/machine.h"

enum { THREADS_OF_A_CORE = 2 };

/* A processor that several ranks may run on counts in part for each. */
static int count_threads(const cpu_set_t *masks, int local_size, int local_rank)
{
    double processors = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &masks[local_rank]))
            continue;
        int others = 0;
        for (int other = 0; other < local_size; other++)
            others += other != local_rank && CPU_ISSET(cpu, &masks[other]);
        processors += 1.0 / (1 + others);
    }
    return (int)(processors + 0.75);
}

/* Detects ranks that are each bound to one core while other cores idle. Launchers do that by
 * default, since it suits programs with no threads. */
static void note_narrow_binding(host *self, const cpu_set_t *masks)
{
    cpu_set_t all, launcher;
    CPU_ZERO(&all);
    for (int local_rank = 0; local_rank < self->local_size; local_rank++) {
        if (CPU_COUNT(&masks[local_rank]) > THREADS_OF_A_CORE)
            return;
        CPU_OR(&all, &all, &masks[local_rank]);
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
    MPI_Comm_rank(neighbours, &self.local_rank);
    MPI_Comm_size(neighbours, &self.local_size);

    cpu_set_t own;
    CPU_ZERO(&own);
    /* It fails only with more processors than a mask holds. */
    bool known = sched_getaffinity(0, sizeof own, &own) == 0;
    g_autofree cpu_set_t *masks = g_new(cpu_set_t, self.local_size);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, masks, sizeof own, MPI_BYTE, neighbours);
    MPI_Comm_free(&neighbours);

    int threads = known ? count_threads(masks, self.local_size, self.local_rank)
                        : (int)g_get_num_processors() / self.local_size;
    const ht_allowance *shared = ht_machine_allowance();
    self.threads =
        CLAMP(MIN(threads, shared->processors / self.local_size), 1, ht_machine_processors());
    self.memory =
        shared->limits_memory && self.local_size > 1 ? shared->pixel_memory / self.local_size : 0;
    if (known)
        note_narrow_binding(&self, masks);
    return self;
}
