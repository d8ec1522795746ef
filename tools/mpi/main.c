/* halotile-mpi: `halotile run` across the ranks of an MPI job.
 *
 * Rank 0 prints every message, and its exit status is the run's. The other ranks exit with 0, since
 * a launcher that saw one fail would kill rank 0 before it had said why. */
#include <mpi.h>

#include "../cli/commands.h"
#include "../cli/signals.h"
#include "api/api.h"
#include "base/machine.h"
#include "distribute.h"
#include "host.h"

typedef struct rank {
    host host;
    transport *transport;
    relay relay;
    session session;
    run_request request;
    bool has_request;
    char **listed; /* the inputs that rank 0 has read */
} rank;

static const char usage[] =
    "Usage: mpirun --bind-to none halotile-mpi run PIPELINE INPUT... -o OUTPUT\n\n"
    "Gives each file to the next free rank, or splits a few among all the ranks. All hosts must\n"
    "see the files under the same names. 'halotile run --help' lists the options.\n";

/* These return SESSION_GOES_ON, or the exit status. */
static int prepare(rank *self)
{
    self->has_request = true;
    int status = run_prepare(&self->request, &self->session);
    return status ? status : SESSION_GOES_ON;
}

/* Rank 0 parses first and broadcasts the inputs, since only it has standard input. An empty
 * broadcast tells the others to end. */
static int lead(rank *self, char **words)
{
    int status = session_parse(&self->session, &run_command, words);
    if (status == SESSION_GOES_ON)
        status = prepare(self);
    const char *const *inputs = status == SESSION_GOES_ON
                                    ? (const char *const *)self->request.inputs->pdata
                                    : (const char *[]){NULL};
    g_autoptr(GVariant) list = g_variant_ref_sink(g_variant_new_bytestring_array(inputs, -1));
    g_bytes_unref(
        ht_comm_broadcast(transport_comm(self->transport), g_variant_get_data_as_bytes(list)));
    return status;
}

/* Takes the broadcast inputs of --files-from as operands. */
static void take_list(rank *self, GBytes *told)
{
    arguments *given = &self->session.arguments;
    g_autoptr(GVariant) list =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING_ARRAY, told, FALSE));
    self->session.operands = self->listed = g_variant_dup_bytestring_array(list, NULL);
    g_clear_pointer(&given->files_from, g_free);
}

static int follow(rank *self, char **words)
{
    g_autoptr(GBytes) told = ht_comm_broadcast(transport_comm(self->transport), NULL);
    if (!g_bytes_get_size(told))
        return 0;
    int status = session_parse(&self->session, &run_command, words);
    arguments *given = &self->session.arguments;
    given->context.trace = NULL;
    if (status == SESSION_GOES_ON && given->files_from)
        take_list(self, told);
    if (status == SESSION_GOES_ON)
        status = prepare(self);
    self->request.ledger.report = NULL;
    self->request.batch.prefer_folder = self->listed != NULL;
    if (status != SESSION_GOES_ON) {
        ht_comm *comm = transport_comm(self->transport);
        g_autoptr(GError) error = NULL;
        ht_fail(&error, HT_REFUSED, "its arguments are not those of rank 0");
        ht_comm_barrier(comm, "start", 0, &error);
    }
    return status;
}

/* Sets this rank's devices, threads and memory. If it can open no device, it says so later, when it
 * first needs one. */
static char *claim_part_of_host(rank *self)
{
    const host *here = &self->host;
    ht_context_options *options = &self->session.arguments.context;
    bool gpu = false;
    char *devices =
        ht_devices_for_rank(options->device, here->local_rank, here->local_size, &gpu, NULL);
    if (devices)
        options->device = devices;
    if (!options->threads && here->threads < ht_machine_processors())
        options->threads = gpu ? MAX(here->threads, HT_LEAST_GPU_WORKERS) : here->threads;
    if (!options->memory)
        options->memory = here->memory;
    if (here->bound) {
        g_autofree char *warning =
            g_strdup_printf("a host's ranks are bound to %d of its %d processors; start them with "
                            "mpirun --bind-to none, or srun --cpus-per-task",
                            here->bound, here->offered);
        relay_message(&self->relay, HT_WARNING, warning);
    }
    return devices;
}

static void work(rank *self, GError **error)
{
    session *own = &self->session;
    g_autofree char *devices = claim_part_of_host(self);
    own->arguments.context.message = relay_message;
    own->arguments.context.user = &self->relay;
    if (!session_open(own, &run_command)) {
        ht_fail(error, own->error->status, "%s", own->error->message);
        g_clear_pointer(&own->error, ht_error_free);
    }
    distribute_batch(&self->request, &self->relay, error);
}

/* Takes over `error`. `stopped_by` is a signal that some rank had, or 0. */
static int conclude(rank *self, GError *error, int stopped_by)
{
    if (error && stopped_by) {
        g_clear_error(&error);
        ht_fail(&error, HT_CANCELLED, "a rank was stopped by a signal (%s)",
                g_strsignal(stopped_by));
    }
    ht_error_export(error, &self->session.error);
    int status = run_conclude(&self->request);
    return stopped_by ? 128 + stopped_by : status;
}

static int take_part(rank *self, char **words)
{
    self->host = host_survey();
    self->transport = transport_open(g_get_host_name());
    relay_init(&self->relay, self->transport, &self->session.console);
    bool leads = ht_comm_is_root(transport_comm(self->transport));
    int status = leads ? lead(self, words) : follow(self, words);
    g_autoptr(GError) error = NULL;
    if (status == SESSION_GOES_ON)
        work(self, &error);
    int stopped_by = transport_close(self->transport);
    MPI_Finalize();
    relay_clear(&self->relay);
    if (!leads)
        return 0;
    return status == SESSION_GOES_ON ? conclude(self, g_steal_pointer(&error), stopped_by) : status;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (g_str_equal(name, "--version"))
        return session_print("halotile-mpi " PACKAGE_VERSION "\n");
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h"))
        return session_print(usage);
    if (!g_str_equal(name, run_command.syntax.name))
        return complain(HT_REFUSED, "halotile-mpi has one command, run; see 'halotile-mpi --help'");

    signals_watch(true);
    int threading = MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threading);
    if (threading < MPI_THREAD_SERIALIZED) {
        MPI_Finalize();
        return complain(HT_FAILED, "this MPI was built without threads; use one that has them");
    }
    rank self = {0};
    int status = take_part(&self, argv + 1);
    if (self.has_request)
        run_request_clear(&self.request);
    g_strfreev(self.listed);
    session_clear(&self.session);
    return status;
}
