/* Fetches the fault that a checked pass has noted, and puts it into words. */
#include "exec/fault.h"

#include "base/checks.h"

/* As ht_note_fault leaves it. `what` is 0 if there is none. */
typedef struct fault {
    int32_t what, offset, limit;
} fault;

/* The first checked pass with this number or, for 0, with any. */
static const ht_node *find_checked(const ht_schedule *schedule, int number)
{
    for (const ht_stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count;
         stage++)
        for (guint i = 0; i < stage->passes->len; i++) {
            const ht_node *node = ((const ht_value *)stage->passes->pdata[i])->node;
            if (node->pass.flags & HT_CHECKED && (!number || ht_body_number(&node->body) == number))
                return node;
        }
    return NULL;
}

static bool fetch(const ht_launching *self, fault *into, GError **error)
{
    const ht_workspace *workspace = self->workspace;
    const ht_task *first = (const ht_task *)self->tasks->data;
    while (!first->stage)
        first++;
    int64_t offset = (first->at + HT_RECORD_AXIS) * (int64_t)sizeof(int32_t);
    if (!self->plan.schedule->style.serial)
        return ht_queue_read(workspace->queue, workspace->arena, offset, sizeof *into, into,
                             error) &&
               ht_queue_finish(workspace->queue, error);
    memcpy(into, (const char *)workspace->host + offset, sizeof *into);
    return true;
}

static char *describe(const fault *found)
{
    static const char *const words[][2] = {
        [HT_FAULT_READ_X] = {"reads at dx", "its radius or halo ends"},
        [HT_FAULT_READ_Y] = {"reads at dy", "its radius or halo ends"},
        [HT_FAULT_READ_Z] = {"reads at dz", "its radius or halo ends"},
        [HT_FAULT_READ_T] = {"reads at dt", "its radius or halo ends"},
        [HT_FAULT_PUT_PLANE] = {"puts plane", "its run ends"},
        [HT_FAULT_READ_BAND] = {"reads band", "the bands end"},
        [HT_FAULT_PUT_X] = {"puts at dx", "its block ends"},
        [HT_FAULT_PUT_Y] = {"puts at dy", "its block ends"},
        [HT_FAULT_PUT_BAND] = {"puts band", "the bands end"}};
    int kind = found->what % HT_FAULT_KINDS;
    switch (kind) {
    case HT_FAULT_SCRATCH:
        return g_strdup_printf("writes byte %d of its scratch, and its block has %d; raise "
                               "`scratch`",
                               found->offset, found->limit);
    case HT_FAULT_NO_RETURN:
        return g_strdup("comes to its end with no `return`; give every path one");
    case HT_FAULT_FEW_PUTS:
        return g_strdup_printf("puts %d of a pixel's %d samples; put them all on every path",
                               found->offset, found->limit);
    default:
        return g_strdup_printf("%s = %d, and %s at %d", words[kind][0], found->offset,
                               words[kind][1], found->limit);
    }
}

bool ht_launch_check(const ht_launching *launching, GError **error)
{
    const ht_schedule *schedule = launching->plan.schedule;
    fault found = {0};
    if (find_checked(schedule, 0) && !fetch(launching, &found, error))
        return false;
    if (!found.what)
        return true;
    int number = found.what / HT_FAULT_KINDS;
    const ht_node *node = number > 0 ? find_checked(schedule, number) : NULL;
    if (!node)
        return ht_fail(error, HT_REFUSED,
                       "a filter" HT_IS_FAULTY "a pass writes over memory that is not its own");
    const char *name = node->pass.name;
    g_autofree char *pass =
        name && *name ? g_strdup_printf("pass `%s`", name) : g_strdup("the pass");
    g_autofree char *file = ht_body_file(&node->body), *deed = describe(&found);
    return ht_fail(error, HT_REFUSED, "%s" HT_IS_FAULTY "%s %s", file, pass, deed);
}
