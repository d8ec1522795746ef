/* A table is measured by surveys, as a whole-image filter would run them. All the inputs of a
 * survey have one number of bands, so steps that differ in that are measured by separate ones. */
#include "job/tables.h"

#include "graph/host.h"
#include "graph/shown.h"
#include "io/identity.h"
#include "job/target.h"
#include "job/whole/whole.h"
#include "pipeline/order.h"
#include "table/csv.h"
#include "table/data.h"
#include "table/file.h"
#include "table/outline.h"
#include "table/survey.h"

/* The rows that wait to be sorted keep to this much, or to a fraction of the ceiling. */
enum { SORT_BYTES = 24 << 20, SORT_FRACTION = 16, LEAST_SORT_BYTES = 256 << 10 };

typedef struct table {
    const ht_recipe_table *recipe;
    char *path;                         /* NULL if it is only planned, or goes to memory */
    ht_table_data **destination, *data; /* NULL unless it goes to memory */
    ht_columns *pages;                  /* by image */
    int64_t *given;                     /* by image: how many rows a filter has given */
    GPtrArray *names;                   /* of the columns */
    ht_sorter *sorter;
    ht_table_file *file;
} table;

struct ht_job_tables {
    ht_open_job *job;
    int count;
    table *each;
    int64_t memory;    /* of all the sorters */
    bool *is_measured; /* by image, since an image may be run twice */
};

static bool check_paths(const ht_job_tables *self, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const table *one = self->each; one < self->each + self->count; one++) {
        if (!one->path)
            continue;
        if (!ht_job_check_output_path(self->job, one->path, error))
            return false;
        if (!g_hash_table_add(taken, ht_output_identity(one->path)))
            return ht_fail(error, HT_REFUSED, "two tables would both write %s; rename one",
                           one->path);
    }
    return true;
}

static int64_t sort_memory(const ht_job_tables *self)
{
    return MAX(self->memory / self->count, LEAST_SORT_BYTES);
}

static ht_table_data **destination_of(const ht_job *job, int index)
{
    return job->tables ? job->tables[index] : NULL;
}

/* Like a named output, a table that the caller has given no place follows the main output's path,
 * and is left out if there is none. */
static bool is_wanted(const ht_job *job, int index)
{
    return destination_of(job, index) || job->output || !job->outputs;
}

static table table_new(const ht_job_tables *self, int index)
{
    const ht_job *job = self->job->job;
    const int64_t images = self->job->inputs.image_count;
    ht_table_data **destination = destination_of(job, index);
    return (table){
        &job->recipe->tables[index],
        job->output && !destination ? ht_recipe_table_path(job->recipe, index, job->output) : NULL,
        destination,
        .pages = g_new0(ht_columns, images),
        .given = g_new0(int64_t, images),
        .sorter = ht_sorter_new(sort_memory(self), self->job->tmp_dir)};
}

bool ht_job_tables_init(ht_open_job *job, GError **error)
{
    const ht_recipe *recipe = job->job->recipe;
    int count = 0;
    for (int i = 0; i < recipe->table_count; i++)
        count += is_wanted(job->job, i);
    if (!count)
        return true;
    if (ht_job_has_region(job->job))
        return ht_fail(error, HT_REFUSED,
                       "%s: a table measures the whole image, so the run cannot have a region",
                       recipe->tables->where);
    ht_job_tables *self = job->tables = g_new(ht_job_tables, 1);
    *self = (ht_job_tables){job, count, g_new0(table, count),
                            MIN(ht_limits_ceiling(&job->limits) / SORT_FRACTION, SORT_BYTES),
                            g_new0(bool, job->inputs.image_count)};
    for (int i = 0, made = 0; i < recipe->table_count; i++)
        if (is_wanted(job->job, i))
            self->each[made++] = table_new(self, i);
    return check_paths(self, error);
}

void ht_job_tables_free(ht_job_tables *tables)
{
    for (table *one = tables->each; one < tables->each + tables->count; one++) {
        g_free(one->path);
        ht_table_data_free(one->data);
        g_free(one->pages);
        g_free(one->given);
        g_clear_pointer(&one->names, g_ptr_array_unref);
        g_clear_pointer(&one->sorter, ht_sorter_free);
        g_clear_pointer(&one->file, ht_table_file_free);
    }
    g_free(tables->each);
    g_free(tables->is_measured);
    g_free(tables);
}

/* ---- One table of one image ---- */

typedef struct measuring {
    ht_image_run *run;
    ht_graph *graph;
    table *table;
    ht_recipe_step step; /* stands for the table in plans and messages */
    const ht_node *inputs[HT_MAX_INPUTS];
    int first_measured;             /* 1 if the first input is the labels, and otherwise 0 */
    int first_bands[HT_MAX_INPUTS]; /* by input, as in ht_table_survey */
    ht_image whole;                 /* with the planes and time points of all the inputs */
} measuring;

static bool take_inputs(measuring *self, GError **error)
{
    const ht_recipe_step *step = &self->step;
    const ht_recipe *recipe = self->run->job->job->recipe;
    for (int i = 0; i < step->input_count; i++) {
        const ht_node *result = self->run->built->results[step->inputs[i]];
        self->inputs[i] = ht_graph_unpack(self->graph, ht_graph_upright(self->graph, result));
        const ht_image *image = &self->inputs[i]->image;
        ht_image *whole = &self->whole;
        const int64_t depth = MAX(whole->depth, image->depth);
        const int64_t frames = MAX(whole->frames, image->frames);
        /* The first input that has a place or a scale gives it to the table. */
        if (!i || (!whole->georeferenced && !whole->voxel[0]))
            *whole = *image;
        whole->depth = depth;
        whole->frames = frames;
    }
    if (self->first_measured && self->inputs[0]->image.bands > 1)
        return ht_fail(error, HT_REFUSED,
                       "%s: [%s] takes its labels from %s, which has %d bands; list a step of one "
                       "band first in `input`, or set by = image",
                       step->where, step->name, recipe->steps[step->inputs[0]].name,
                       self->inputs[0]->image.bands);
    const ht_image *labels = &self->inputs[0]->image;
    if (self->first_measured && labels->classes && labels->labels_by_plane && labels->depth > 1)
        return ht_fail(error, HT_REFUSED,
                       "%s: [%s] would merge different objects, because the labels of %s start "
                       "again in each plane; for a row for each object of each plane, read the "
                       "planes as time points with axes = t in [source]",
                       step->where, step->name, recipe->steps[step->inputs[0]].name);
    return ht_graph_check_inputs(recipe, step, self->inputs, error);
}

/* Bands go by their names only if each has one of its own. */
static void name_bands(const measuring *self, int input, GPtrArray *bands)
{
    const ht_open_job *job = self->run->job;
    const ht_node *node = self->inputs[input];
    const char *step = job->job->recipe->steps[self->step.inputs[input]].name;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    const ht_output made = {node->image, node, node, .type = node->image.type};
    const ht_output_options defaults = {0};
    const ht_band_label *labels =
        ht_target_describe(&made, &defaults, &job->inputs, self->run->index, memory).labels;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int band = 0; labels && band < node->image.bands; band++)
        if (!labels[band].name || !g_hash_table_add(seen, (char *)labels[band].name))
            labels = NULL;
    for (int band = 0; band < node->image.bands; band++)
        g_ptr_array_add(bands, node->image.bands == 1 ? g_strdup(step)
                               : labels ? g_strjoin("_", step, labels[band].name, NULL)
                                        : g_strdup_printf("%s_%d", step, band + 1));
}

static bool are_same_names(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; i < a->len && a->len == b->len; i++)
        if (!g_str_equal(a->pdata[i], b->pdata[i]))
            return false;
    return a->len == b->len;
}

/* The first image is described first and alone, and gives the table its names. */
static bool lay_out_columns(measuring *self, GError **error)
{
    table *one = self->table;
    g_autoptr(GPtrArray) bands = g_ptr_array_new_with_free_func(g_free);
    for (int i = self->first_measured; i < self->step.input_count; i++) {
        self->first_bands[i] = (int)bands->len;
        name_bands(self, i, bands);
    }
    ht_columns *columns = &one->pages[self->run->index];
    *columns = ht_columns_of(&self->whole, one->recipe->by, self->run->job->inputs.image_count > 1,
                             (int)bands->len);
    g_autoptr(GPtrArray) names = ht_columns_names(columns, bands);
    if (!one->names)
        one->names = g_ptr_array_ref(names);
    return are_same_names(names, one->names) ||
           ht_fail(error, HT_REFUSED,
                   "%s: [%s] would have other columns for page %d than for page 1, since they "
                   "differ in bands, planes or georeferencing; measure such pages in separate runs",
                   self->step.where, self->step.name, (int)self->run->index + 1);
}

/* If the labels are painted, the blocks are theirs, so that each is painted once and none stored.
 */
static const ht_grid *make_grid(const measuring *self, int bands, int64_t bytes, GError **error)
{
    ht_image *image = ht_graph_keep(self->graph, &self->whole, sizeof *image);
    image->bands = bands;
    ht_grid_request request = {image, self->table->recipe->by == HT_BY_PLANE,
                               .bytes_per_pixel = bytes};
    const ht_node *leaf = ht_node_plain_leaf(self->inputs[0]);
    if (leaf && leaf->feed->step == HT_FROM_SPILL) {
        const ht_blocking *blocking = &leaf->feed->blocking;
        request.width = blocking->width;
        request.pixels = blocking->width * blocking->height * MAX(blocking->depth, 1);
    }
    const ht_grid *grid = ht_whole_services.grid(self->run, &self->step, &request, error);
    if (!grid)
        ht_fail_within(error, "%s: [%s]", self->step.where, self->step.name);
    return grid;
}

static ht_sample_form form_of(const ht_image *image)
{
    const ht_type_facts *facts = ht_facts(image->holds);
    if (facts->is_float || facts->bytes > 2)
        return ht_type_needs_double(image->holds) ? HT_ANY_DOUBLES : HT_ANY_FLOATS;
    return facts->is_signed || image->may_be_invalid ? HT_SMALL_FLOATS : HT_SMALL_UNSIGNED;
}

/* Measures the first input that is not `done`, and as many others with its bands as a pass takes.
 */
static bool run_survey(const measuring *self, bool *done, bool takes_shape, GError **error)
{
    const ht_columns *columns = &self->table->pages[self->run->index];
    ht_table_survey survey = {self->table->sorter, (uint32_t)self->run->index, columns->by,
                              columns->axes, .takes_shape = takes_shape};
    ht_host_pass pass = {.inputs = {{&self->inputs[0]->image, HT_AS_LABELS}},
                         .scratch = HT_TABLE_SCRATCH,
                         .run = ht_table_survey_block,
                         .user = &survey,
                         .last_use = true};
    int bands = 0, used = self->first_measured;
    int64_t bytes = HT_TABLE_SCRATCH + (int64_t)sizeof(uint32_t) * used;
    for (int i = used; i < self->step.input_count && used < HT_MAX_HOST_INPUTS; i++) {
        const ht_image *image = &self->inputs[i]->image;
        if (done[i] || (bands && image->bands != bands))
            continue;
        const ht_sample_form form = form_of(image);
        survey.measured[survey.measured_count].form = form;
        survey.measured[survey.measured_count++].first_band = self->first_bands[i];
        pass.inputs[used].image = image;
        pass.inputs[used++].as = form == HT_SMALL_UNSIGNED ? HT_AS_LABELS
                                 : form == HT_ANY_DOUBLES  ? HT_AS_DOUBLE
                                                           : HT_AS_FLOAT;
        bytes += ht_sample_form_bytes(form);
        bands = image->bands;
        done[i] = true;
    }
    if (!(pass.grid = make_grid(self, MAX(bands, 1), bytes, error)) ||
        !(survey.rims =
              ht_whole_services.survey(self->run, self->graph, &self->step, &pass, error)))
        return false;
    const ht_host_pass rims = {"rims",
                               pass.grid,
                               .halo = {HT_OUTLINE_REACH, HT_OUTLINE_REACH},
                               .scratch = sizeof(uint32_t),
                               .run = ht_table_survey_rim,
                               .user = &survey};
    return !takes_shape || columns->axes != 2 ||
           ht_whole_services.survey(self->run, self->graph, &self->step, &rims, error);
}

static bool measure(ht_image_run *run, ht_graph *graph, table *one, GError **error)
{
    const ht_recipe_table *recipe = one->recipe;
    measuring self = {run, graph, one,
                      .step = {recipe->title, recipe->where, .inputs = recipe->inputs,
                               .input_count = recipe->input_count},
                      .first_measured = recipe->by == HT_BY_LABEL};
    bool done[HT_MAX_INPUTS] = {0};
    if (!take_inputs(&self, error) || !lay_out_columns(&self, error) ||
        !run_survey(&self, done, true, error))
        return false;
    for (int i = self.first_measured; i < recipe->input_count; i++)
        if (!done[i] && !run_survey(&self, done, false, error))
            return false;
    return true;
}

/* ---- Rows that a filter gives ---- */

static bool name_given_columns(const ht_image_run *run, table *one, char *const *columns,
                               GError **error)
{
    const bool has_page = run->job->inputs.image_count > 1;
    one->pages[run->index] = (ht_columns){HT_BY_STEP, .has_page = has_page,
                                          .given_count = (int)g_strv_length((char **)columns)};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (has_page)
        g_ptr_array_add(names, g_strdup("page"));
    for (; *columns; columns++)
        g_ptr_array_add(names, g_strdup(*columns));
    if (!one->names)
        one->names = g_ptr_array_ref(names);
    return are_same_names(names, one->names) ||
           ht_fail(error, HT_REFUSED, "%s: [%s] gets rows with different columns from its step",
                   one->recipe->where, one->recipe->title);
}

/* A record's key is the number of its row, and the values follow as they are. */
static bool sort_given_rows(const ht_image_run *run, table *one, const double *values,
                            int64_t count, GError **error)
{
    const int width = one->pages[run->index].given_count;
    ht_record_head head = {.page = (uint32_t)run->index,
                           .bytes = (uint32_t)(sizeof head + width * sizeof *values)};
    g_autofree uint8_t *record = g_malloc(head.bytes);
    for (int64_t row = 0; row < count; row++) {
        head.key = one->given[run->index]++;
        memcpy(record, &head, sizeof head);
        memcpy(record + sizeof head, values + row * width, width * sizeof *values);
        if (!ht_sorter_add(one->sorter, record, head.bytes, error))
            return false;
    }
    return true;
}

bool ht_job_tables_take_rows(void *user, int step, char *const *columns, const double *values,
                             int64_t count, GError **error)
{
    const ht_image_run *run = user;
    ht_job_tables *self = run->job->tables;
    for (int i = 0; self && i < self->count && !self->is_measured[run->index]; i++) {
        table *one = &self->each[i];
        if (one->recipe->by != HT_BY_STEP || one->recipe->inputs[0] != step)
            continue;
        if (!name_given_columns(run, one, columns, error) ||
            (run->mode == HT_EXECUTE && !sort_given_rows(run, one, values, count, error)))
            return false;
    }
    return true;
}

static bool check_given(const ht_image_run *run, const table *one, GError **error)
{
    const ht_job *job = run->job->job;
    const ht_recipe_table *recipe = one->recipe;
    if (job->comm)
        return ht_fail(error, HT_REFUSED,
                       "%s: [%s] cannot be written by MPI ranks that share an image; run this "
                       "image on one machine",
                       recipe->where, recipe->title);
    return one->pages[run->index].given_count ||
           ht_fail(error, HT_REFUSED,
                   "%s: [%s] has by = step, and %s gives no rows; to measure its image, set by to "
                   "label, image or plane",
                   recipe->where, recipe->title, job->recipe->steps[recipe->inputs[0]].name);
}

/* ---- All tables of one image ---- */

/* A step that is left out becomes one more reading of the main input, which nothing uses. So the
 * other steps keep their numbers. */
static ht_graph *build_without_outputs(ht_image_run *run, ht_builder builder, GError **error)
{
    ht_recipe recipe = *builder.recipe;
    recipe.output_count = 0;
    g_autofree bool *needed = ht_recipe_needed(&recipe);
    g_autofree ht_recipe_step *steps = g_new(ht_recipe_step, recipe.step_count);
    g_autofree const ht_input **inputs = g_new(const ht_input *, recipe.step_count);
    for (int i = 0; i < recipe.step_count; i++) {
        steps[i] = recipe.steps[needed[i] ? i : 0];
        inputs[i] = builder.inputs[needed[i] ? i : 0];
    }
    recipe.steps = steps;
    builder.recipe = &recipe;
    builder.inputs = inputs;
    return ht_graph_build(&builder, run->built->results, NULL, error);
}

ht_graph *ht_job_tables_build_and_measure(ht_image_run *run, const ht_builder *builder,
                                          GError **error)
{
    ht_job_tables *self = run->job->tables;
    run->is_reusable = false;
    g_autoptr(ht_graph) graph =
        ht_outputs_are_left_out(&run->job->outputs)
            ? build_without_outputs(run, *builder, error)
            : ht_graph_build(builder, run->built->results, run->built->outputs, error);
    for (int i = 0; graph && i < self->count && !self->is_measured[run->index]; i++)
        if (self->each[i].recipe->by == HT_BY_STEP ? !check_given(run, &self->each[i], error)
                                                   : !measure(run, graph, &self->each[i], error))
            return NULL;
    self->is_measured[run->index] |= run->mode == HT_EXECUTE;
    return g_steal_pointer(&graph);
}

int64_t ht_job_tables_memory(const ht_job_tables *tables)
{
    return tables ? tables->memory : 0;
}

/* ---- Files ---- */

json_t *ht_job_tables_explain(const ht_job_tables *tables)
{
    json_t *report = json_array();
    for (const table *one = tables->each; one < tables->each + tables->count; one++) {
        json_t *inputs = json_array(), *columns = json_array();
        for (int i = 0; i < one->recipe->input_count; i++)
            json_array_append_new(
                inputs, json_string(tables->job->job->recipe->steps[one->recipe->inputs[i]].name));
        for (guint i = 0; i < one->names->len; i++)
            json_array_append_new(columns, json_string(one->names->pdata[i]));
        json_array_append_new(report,
                              json_pack("{ss so so sI sI}", "name", one->recipe->title, "inputs",
                                        inputs, "columns", columns, "memory_bytes",
                                        (json_int_t)sort_memory(tables), "spill_bytes_per_row",
                                        (json_int_t)ht_columns_record_bytes(one->pages)));
    }
    return report;
}

bool ht_job_tables_begin(ht_job_tables *tables, GError **error)
{
    for (int i = 0; tables && i < tables->count; i++) {
        table *one = &tables->each[i];
        if (one->path && !(one->file = ht_table_file_open(
                               one->path, tables->job->job->options.overwrite, error)))
            return false;
    }
    return true;
}

static bool write_table(ht_open_job *job, table *one, GError **error)
{
    g_autoptr(GString) header = g_string_new(NULL);
    for (guint i = 0; i < one->names->len; i++)
        ht_csv_text(header, one->names->pdata[i], "'");
    header->str[header->len - 1] = '\n';
    const int threads = job->limits.threads ? job->limits.threads : job->limits.processors;
    /* What a batch adds to the pipeline's text is all that resuming needs. */
    const char *provenance = job->job->provenance, *text = job->job->recipe->text;
    const char *stamp =
        provenance && g_str_has_prefix(provenance, text) ? provenance + strlen(text) : NULL;
    return ht_table_file_append(one->file, header, error) &&
           ht_table_file_add_rows(one->file, one->sorter, one->pages, threads, &job->progress,
                                  error) &&
           ht_table_file_settle(one->file, stamp, job->job->options.sync, error);
}

static bool collect_table(ht_open_job *job, table *one, GError **error)
{
    one->data = ht_table_data_new(one->sorter, one->pages, one->names, &job->progress, error);
    return one->data != NULL;
}

bool ht_job_tables_finish(ht_job_tables *tables, GError **error)
{
    for (int i = 0; tables && i < tables->count; i++) {
        table *one = &tables->each[i];
        if (one->destination ? !collect_table(tables->job, one, error)
                             : !write_table(tables->job, one, error))
            return false;
        g_clear_pointer(&one->sorter, ht_sorter_free);
    }
    return true;
}

bool ht_job_tables_commit(ht_job_tables *tables, GError **error)
{
    for (int i = 0; tables && i < tables->count; i++)
        if (tables->each[i].file &&
            !ht_table_file_publish(tables->each[i].file, tables->job->job->options.sync, error))
            return false;
    for (int i = 0; tables && i < tables->count; i++)
        if (tables->each[i].destination)
            *tables->each[i].destination = g_steal_pointer(&tables->each[i].data);
    return true;
}
