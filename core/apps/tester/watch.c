/* The filter is handed an ht_step of this file's own, which notes each call and passes it on to the
 * core's. */
#include "apps/tester/watch.h"

#include <string.h>

#include "base/checks.h"

typedef struct watching {
    ht_step public; /* first, since that is what the filter hands back */
    ht_step *core;
    ht_watch *watch;
} watching;

static ht_image *add_pass(ht_step *step, const ht_pass *given)
{
    watching *self = (watching *)step;
    ht_watch *watch = self->watch;
    ht_pass pass = {0};
    memcpy(&pass, given, MIN(sizeof pass, watch->watched->pass_size));
    if (watch->checks) {
        pass.scratch = pass.scratch ? pass.scratch : watch->watched->filter.scratch;
        ht_pass_guard(&pass);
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
    ((watching *)step)->watch->traits = traits;
    core->declare(core, traits);
}

static const ht_grid *make_grid(ht_step *step, const ht_grid_request *request)
{
    ht_step *core = ((watching *)step)->core;
    ((watching *)step)->watch->has_grid = true;
    return core->grid(core, request);
}

static const ht_notes *survey(ht_step *step, const ht_host_pass *pass)
{
    ht_step *core = ((watching *)step)->core;
    return core->survey(core, pass);
}

static ht_image *paint(ht_step *step, const ht_host_pass *pass)
{
    ht_step *core = ((watching *)step)->core;
    return core->paint(core, pass);
}

static void *keep(ht_step *step, int64_t count, size_t size)
{
    ht_step *core = ((watching *)step)->core;
    return core->keep(core, count, size);
}

static bool add_rows(ht_step *step, const char *columns, const double *values, int64_t count)
{
    ht_step *core = ((watching *)step)->core;
    return core->rows(core, columns, values, count);
}

static void chose(ht_step *step, const char *name, const double *values, int64_t count)
{
    ht_step *core = ((watching *)step)->core;
    core->chose(core, name, values, count);
}

static double spacing(ht_step *step, int axis, const char *param)
{
    ht_step *core = ((watching *)step)->core;
    return core->spacing(core, axis, param);
}

static ht_fourier *fourier(ht_step *step)
{
    ht_step *core = ((watching *)step)->core;
    return core->fourier(core);
}

static const ht_image *build(const ht_entry *entry, ht_step *step)
{
    ht_watch *watch = (ht_watch *)entry;
    watching self = {*step, step, watch};
    self.public.arg = arg;
    self.public.pass = add_pass;
    self.public.gather = gather;
    self.public.allocate = allocate;
    self.public.refuse = refuse;
    self.public.warn = warn;
    self.public.declare = declare;
    self.public.grid = make_grid;
    self.public.survey = survey;
    self.public.paint = paint;
    self.public.keep = keep;
    self.public.rows = add_rows;
    self.public.chose = chose;
    self.public.spacing = spacing;
    self.public.fourier = fourier;
    watch->passes = 0;
    watch->has_lanes = watch->has_grid = false;
    watch->traits = 0;
    const ht_image *result = watch->watched->build(watch->watched, &self.public);
    watch->stored_type = result && !result->widened ? result->type : HT_FLOAT64;
    return result;
}

void ht_watch_init(ht_watch *watch, const ht_entry *watched)
{
    *watch = (ht_watch){.entry = *watched, .watched = watched};
    watch->entry.pass_size = sizeof(ht_pass);
    watch->entry.reduce_size = sizeof(ht_reduce);
    watch->entry.build = build;
}
