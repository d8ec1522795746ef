/* Names are matched as sections of a pipeline are, whatever their letter case. */
#include "api/request.h"

#include "batch/joined.h"
#include "formats/buffer.h"
#include "formats/formats.h"
#include "text/words.h"

void ht_call_clear(ht_call *call)
{
    g_free(call->inputs);
    g_free(call->outputs);
    g_free((void *)call->tables);
    g_clear_pointer(&call->buffers, g_ptr_array_unref);
    g_clear_pointer(&call->to_join, g_ptr_array_unref);
    g_clear_pointer(&call->members, g_ptr_array_unref);
}

static bool is_named(const char *own, const char *name)
{
    g_autofree char *one = ht_name_fold(own), *other = ht_name_fold(name);
    return g_str_equal(one, other);
}

static ht_buffer *import_buffer(ht_call *self, const ht_buffer *given, GError **error)
{
    ht_buffer *buffer = g_new0(ht_buffer, 1);
    g_ptr_array_add(self->buffers, buffer);
    return ht_options_import(buffer, sizeof *buffer, given, error) ? buffer : NULL;
}

/* Copies a port, and its buffer if it has one. `role` is "input" or "output". */
static bool import_port(ht_call *self, ht_port *port, const ht_port *given, const char *role,
                        GError **error)
{
    *port = (ht_port){0};
    if (!ht_options_import(port, sizeof *port, given, error))
        return ht_fail_within(error, "an %s", role);
    if (port->table ? port->path || port->buffer : !port->path == !port->buffer)
        return ht_fail(error, HT_REFUSED, "an %s must have either a path or a buffer%s", role,
                       port->table ? " or a table" : "");
    if (!port->buffer)
        return true;
    ht_buffer *buffer = import_buffer(self, port->buffer, error);
    if (!buffer || (buffer->mask && !(buffer->mask = import_buffer(self, buffer->mask, error))))
        return ht_fail_within(error, "the %s buffer", role);
    port->buffer = buffer;
    return true;
}

/* ---- Inputs ---- */

static int find_input(const ht_recipe *recipe, const char *name, GError **error)
{
    for (int step = 0; step < recipe->step_count; step++)
        if (!name || (!recipe->steps[step].entry && is_named(recipe->steps[step].name, name)))
            return step;
    ht_fail(error, HT_REFUSED, "the pipeline has no step %s with a `file` key that feeds an output",
            name);
    return -1;
}

static bool add_input(ht_call *self, const ht_port *given, GError **error)
{
    ht_port port;
    if (!import_port(self, &port, given, "input", error))
        return false;
    if (port.table)
        return ht_fail(error, HT_REFUSED, "a table can only be an output");
    int step = find_input(self->job.recipe, port.name, error);
    if (step < 0)
        return false;
    if (step == 0 && ht_recipe_joins(self->job.recipe)) {
        g_ptr_array_add(self->to_join, (void *)port.path);
        return port.path ||
               ht_fail(error, HT_REFUSED,
                       "`join` in [source] joins files, and the main input is a buffer");
    }
    if (self->inputs[step].format)
        return ht_fail(error, HT_REFUSED, "the input %s is given twice",
                       self->job.recipe->steps[step].name);
    self->inputs[step] = port.buffer
                             ? ht_buffer_location(port.buffer)
                             : (ht_location){ht_format_to_read(port.path), .path = port.path};
    return true;
}

static bool find_region(const ht_request *request, ht_region *region, GError **error)
{
    const int64_t starts[] = {request->x, request->y, request->z, request->t};
    const int64_t sizes[] = {request->width, request->height, request->depth, request->frames};
    *region = (ht_region){0};
    for (int axis = HT_X; axis <= HT_T; axis++) {
        if (MIN(starts[axis], sizes[axis]) < 0 || MAX(starts[axis], sizes[axis]) > INT32_MAX)
            return ht_fail(error, HT_REFUSED, "the region's start and size must be from 0 to %d",
                           INT32_MAX);
        region->start[axis] = starts[axis];
        region->end[axis] = sizes[axis] ? starts[axis] + sizes[axis] : 0;
    }
    return true;
}

bool ht_call_start(ht_call *call, ht_pipeline *pipeline, const ht_request *request, GError **error)
{
    ht_region region;
    if (!ht_options_import(&call->request, sizeof call->request, request, error) ||
        !find_region(&call->request, &region, error) ||
        !ht_pipeline_prepare(pipeline, &call->job, error))
        return false;
    const ht_recipe *recipe = call->job.recipe;
    call->job.page = call->request.page;
    call->job.page_count = call->request.page_count;
    call->job.tables = call->tables = g_new0(ht_table_data **, recipe->table_count);
    call->job.inputs = call->inputs = g_new0(ht_location, recipe->step_count);
    call->job.outputs = call->outputs = g_new0(ht_job_output, recipe->output_count);
    call->buffers = g_ptr_array_new_with_free_func(g_free);
    call->to_join = g_ptr_array_new();
    for (int i = 0; i < recipe->output_count; i++)
        call->outputs[i].region = region;
    for (const ht_port *const *port = call->request.inputs; port && *port; port++)
        if (!add_input(call, *port, error))
            return false;
    return call->inputs[0].format || call->to_join->len ||
           ht_fail(error, HT_REFUSED, "a run needs a main input, which is one with no name");
}

bool ht_call_join(ht_call *call, GError **error)
{
    if (!call->to_join->len)
        return true;
    g_ptr_array_add(call->to_join, NULL);
    call->members =
        ht_joined_give(&call->job, (const char *const *)call->to_join->pdata, NULL, error);
    return call->members != NULL;
}

/* ---- Outputs ---- */

int ht_call_find_output(const ht_call *call, const char *name, GError **error)
{
    const ht_recipe *recipe = call->job.recipe;
    for (int i = 0; i < recipe->output_count; i++) {
        const char *own = recipe->outputs[i].name;
        if (name ? own && is_named(own, name) : !own || recipe->output_count == 1)
            return i;
    }
    if (name)
        ht_fail(error, HT_REFUSED, "the pipeline has no [output %s]", name);
    else
        ht_fail(error, HT_REFUSED, "all the pipeline's outputs have names; say which is meant");
    return -1;
}

static bool refuse_twice(const char *name, GError **error)
{
    return ht_fail(error, HT_REFUSED, "the %s%s is given twice", name ? "output " : "main output",
                   name ? name : "");
}

static bool add_table(ht_call *self, const ht_port *port, GError **error)
{
    const ht_recipe *recipe = self->job.recipe;
    for (int i = 0; i < recipe->table_count; i++) {
        const char *own = recipe->tables[i].name;
        if (port->name ? !own || !is_named(own, port->name) : own != NULL)
            continue;
        if (self->tables[i])
            return ht_fail(error, HT_REFUSED, "[%s] is given twice", recipe->tables[i].title);
        self->tables[i] = port->table;
        return true;
    }
    return ht_fail(error, HT_REFUSED, "the pipeline has no [table%s%s]", port->name ? " " : "",
                   port->name ? port->name : "");
}

static bool add_output(ht_call *self, const ht_port *given, GError **error)
{
    ht_port port;
    if (!import_port(self, &port, given, "output", error))
        return false;
    if (port.table)
        return add_table(self, &port, error);
    if (port.path && ht_recipe_splits(self->job.recipe))
        return ht_fail(error, HT_REFUSED,
                       "split = inputs writes a folder of outputs, which ht_run cannot; call "
                       "ht_run_batch");
    /* The main path also gives the named outputs theirs, even if there is no main output. */
    if (port.path && !port.name) {
        bool is_first = !self->job.output;
        self->job.output = port.path;
        return is_first || refuse_twice(NULL, error);
    }
    int index = ht_call_find_output(self, port.name, error);
    if (index < 0)
        return false;
    ht_location *location = &self->outputs[index].location;
    if (location->format)
        return refuse_twice(port.name, error);
    *location = port.buffer
                    ? ht_buffer_location(port.buffer)
                    : (ht_location){ht_format_to_write(port.path, error), .path = port.path};
    return location->format != NULL;
}

static bool check_buffers(const ht_call *self, GError **error)
{
    const ht_recipe *recipe = self->job.recipe;
    for (guint i = 0; i < self->buffers->len; i++)
        if (!((const ht_buffer *)self->buffers->pdata[i])->data)
            return ht_fail(error, HT_REFUSED, "each input and output buffer must have `data`");
    for (int i = 0; i < recipe->output_count; i++)
        for (int step = 0; step < recipe->step_count; step++) {
            const ht_buffer *output = self->outputs[i].location.object;
            const ht_buffer *input = self->inputs[step].object;
            if (output && input && ht_buffers_overlap(output, input))
                return ht_fail(
                    error, HT_REFUSED,
                    "the output buffer: it overlaps the input; give it memory of its own");
        }
    return true;
}

bool ht_call_add_outputs(ht_call *call, GError **error)
{
    const ht_port *const *ports = call->request.outputs;
    if (!ports || !*ports)
        return ht_fail(error, HT_REFUSED, "a run needs an output");
    for (; *ports; ports++)
        if (!add_output(call, *ports, error))
            return false;
    return check_buffers(call, error);
}
