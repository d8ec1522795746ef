#include "harness/watch.h"

#include <string.h>

#include "codegen/checks.h"

/* A fault comes back from the device as an image, in halves of ints since those fit a float. A
 * cell of this size lies within one of the harness's tiles, so it has one fault. */
enum { FAULT_INTS = 3, CELL = 16 };
static const char audit_source[] =
    "for (int i = 0; i < BANDS; i++)\n"
    "    put_band(i, (real)((uint)ht_fault(ht_arena)[i / 2] >> i % 2 * 16 & 0xffff));\n";

typedef struct watching {
    ht_step public; /* first, since that is what the filter hands back */
    ht_step *core;
    ht_watch *watch;
    GPtrArray *labels; /* of the checked passes, by number less one; like passes share one */
} watching;

static char *describe_fault(const watching *self, const int32_t fault[FAULT_INTS])
{
    static const char *const deeds[] = {
        [HT_FAULT_READ_X] = "reads at dx", [HT_FAULT_READ_Y] = "reads at dy",
        [HT_FAULT_READ_Z] = "reads at dz", [HT_FAULT_READ_BAND] = "reads band",
        [HT_FAULT_PUT_X] = "puts at dx",   [HT_FAULT_PUT_Y] = "puts at dy",
        [HT_FAULT_PUT_BAND] = "puts band"};
    guint index = (guint)fault[0] / HT_FAULT_KINDS - 1, kind = (guint)fault[0] % HT_FAULT_KINDS;
    if (index >= self->labels->len)
        return g_strdup("a pass writes over memory that is not its own");
    const char *label = self->labels->pdata[index];
    if (kind == HT_FAULT_SCRATCH)
        return g_strdup_printf("%s writes byte %d of its scratch, and its block has %d; raise "
                               "`scratch`",
                               label, fault[1], fault[2]);
    const char *limit = kind == HT_FAULT_READ_BAND || kind == HT_FAULT_PUT_BAND ? "the bands end"
                        : kind > HT_FAULT_READ_BAND                             ? "its block ends"
                                                    : "its radius or halo ends";
    return g_strdup_printf("%s %s = %d, and %s at %d", label, deeds[kind], fault[1], limit,
                           fault[2]);
}

/* Sweeps the passes that lead to `image`, and refuses if one was at fault. */
static bool audit(watching *self, const ht_image *image)
{
    ht_step *core = self->core;
    ht_pass pass = {.source = audit_source,
                    .policy = HT_OWN,
                    .flags = HT_ALL_BANDS,
                    .inputs = {image},
                    .bands = 2 * FAULT_INTS,
                    .type = HT_FLOAT32};
    ht_pass_check(&pass, HT_MOST_CHECKED);
    ht_image *faults = core->pass(core, &pass);
    if (!faults)
        return false;
    faults->colour = HT_GRAY;
    faults->alpha = -1;
    const ht_statistics *found =
        core->gather(core, &(ht_reduce){.input = faults, .cell = {CELL, CELL}, .per_plane = true});
    if (!found)
        return false;
    for (int64_t cell = 0; cell < found->planes * found->rows * found->columns; cell++) {
        const ht_summary *const *halves = found->summaries + cell * found->bands;
        int32_t fault[FAULT_INTS];
        for (int i = 0; i < FAULT_INTS; i++)
            fault[i] =
                (int32_t)((uint32_t)halves[2 * i]->max | (uint32_t)halves[2 * i + 1]->max << 16);
        if (fault[0]) {
            g_free(self->watch->fault);
            self->watch->fault = describe_fault(self, fault);
            core->refuse(core, NULL, "%s", self->watch->fault);
            return false;
        }
    }
    return true;
}

static int number_of(watching *self, const ht_pass *pass)
{
    g_autofree char *label =
        pass->name && *pass->name ? g_strdup_printf("pass `%s`", pass->name) : g_strdup("the pass");
    guint index = self->labels->len;
    if (!g_ptr_array_find_with_equal_func(self->labels, label, g_str_equal, &index))
        g_ptr_array_add(self->labels, g_steal_pointer(&label));
    return (int)MIN(index + 1, HT_MOST_CHECKED);
}

/* A fold has a sweep to itself, so what leads to it must be audited first. */
static bool audit_fold(watching *self, const ht_pass *fold)
{
    for (int i = 0; i < HT_MAX_INPUTS && fold->inputs[i] && self->watch->passes; i++)
        if (!audit(self, fold->inputs[i]))
            return false;
    return true;
}

static ht_image *add_pass(ht_step *step, const ht_pass *given)
{
    watching *self = (watching *)step;
    ht_watch *watch = self->watch;
    ht_pass pass = {0};
    memcpy(&pass, given, MIN(sizeof pass, watch->watched->pass_size));
    if (watch->checks) {
        if ((pass.kind == HT_FOLD_Z || pass.kind == HT_FOLD_T) && !audit_fold(self, &pass))
            return NULL;
        pass.scratch = pass.scratch ? pass.scratch : watch->watched->filter.scratch;
        ht_pass_check(&pass, number_of(self, &pass));
    }
    watch->passes++;
    watch->has_lanes |= pass.flags & HT_LANES;
    return self->core->pass(self->core, &pass);
}

static const ht_statistics *gather(ht_step *step, const ht_reduce *given)
{
    watching *self = (watching *)step;
    ht_reduce reduce = {0};
    memcpy(&reduce, given, MIN(sizeof reduce, self->watch->watched->reduce_size));
    if (self->watch->checks && self->watch->passes && reduce.input && !audit(self, reduce.input))
        return NULL;
    return self->core->gather(self->core, &reduce);
}

static const ht_arg *arg(ht_step *step, const char *name)
{
    ht_step *core = ((watching *)step)->core;
    return core->arg(core, name);
}

static void *allocate(ht_step *step, int64_t count, size_t size)
{
    ht_step *core = ((watching *)step)->core;
    return core->allocate(core, count, size);
}

G_GNUC_PRINTF(3, 4)
static ht_image *refuse(ht_step *step, const char *param, const char *format, ...)
{
    ht_step *core = ((watching *)step)->core;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return core->refuse(core, param, "%s", text);
}

/* A filter's warnings would be about an image that is made up. */
static void warn(ht_step *step G_GNUC_UNUSED, const char *format G_GNUC_UNUSED, ...)
{
}

static void declare(ht_step *step, unsigned traits)
{
    ht_step *core = ((watching *)step)->core;
    core->declare(core, traits);
}

static const ht_image *build(const ht_entry *entry, ht_step *step)
{
    ht_watch *watch = (ht_watch *)entry;
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    watching self = {{step->input_count, step->inputs, step->input_names, step->border, arg,
                      add_pass, gather, allocate, refuse, warn, declare},
                     step,
                     watch,
                     labels};
    watch->passes = 0;
    watch->has_lanes = false;
    const ht_image *result = watch->watched->build(watch->watched, &self.public);
    if (!result || !watch->checks)
        return result;
    return audit(&self, result) ? step->inputs[0] : NULL;
}

void ht_watch_init(ht_watch *watch, const ht_entry *watched)
{
    *watch = (ht_watch){.entry = *watched, .watched = watched};
    watch->entry.pass_size = sizeof(ht_pass);
    watch->entry.reduce_size = sizeof(ht_reduce);
    watch->entry.build = build;
}

void ht_watch_clear(ht_watch *watch)
{
    g_free(watch->fault);
}
