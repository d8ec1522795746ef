/* Everything here is read off the values that a run uses, and nothing is worked out anew. */
#include "job/explain.h"

#include <math.h>

#include "job/joined/split.h"
#include "job/whole/whole.h"
#include "plan/tiles/order.h"

static json_t *triple(int64_t x, int64_t y, int64_t z)
{
    return json_pack("[III]", (json_int_t)x, (json_int_t)y, (json_int_t)z);
}

static void set_count(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

/* A path need not be UTF-8. */
static json_t *text_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* ---- The recipe and the outputs ---- */

static json_t *explain_step(const ht_recipe *recipe, int index, int output_count)
{
    const ht_recipe_step *step = &recipe->steps[index];
    json_t *row = json_pack("{ss}", "name", step->name);
    if (step->file)
        json_object_set_new(row, "file", text_of(step->file));
    json_t *keys = json_object(), *inputs = json_array(), *outputs = json_array();
    for (int i = 0; step->entry && i < step->entry->param_count; i++)
        if (step->args[i].value.given)
            json_object_set_new(keys, step->entry->filter.params[i].name,
                                text_of(step->args[i].value.text));
    for (int i = 0; i < step->input_count; i++)
        json_array_append_new(inputs, json_string(recipe->steps[step->inputs[i]].name));
    for (int i = 0; i < output_count; i++)
        if (recipe->outputs[i].input == index)
            json_array_append_new(outputs, json_integer(i));
    json_object_update_new(row, json_pack("{ss* so so so}", "filter",
                                          step->entry ? step->entry->filter.name : NULL, "keys",
                                          keys, "inputs", inputs, "outputs", outputs));
    return row;
}

json_t *ht_explain_recipe(const ht_outputs *outputs)
{
    const ht_recipe *recipe = outputs->job->recipe;
    const int output_count = ht_outputs_are_left_out(outputs) ? 0 : outputs->count;
    json_t *steps = json_array();
    for (int i = 0; i < recipe->step_count; i++)
        json_array_append_new(steps, explain_step(recipe, i, output_count));
    return steps;
}

json_t *ht_explain_outputs(const ht_outputs *outputs)
{
    json_t *report = json_array();
    for (const ht_destination *one = outputs->each; one < outputs->each + outputs->count; one++) {
        if (!one->writer)
            continue;
        const ht_image *image = &one->targets[0].image;
        json_t *entry = json_pack("{ss so si ss}", "name", ht_destination_name(one), "size",
                                  triple(image->width, image->height, image->depth), "bands",
                                  image->bands, "type", ht_facts(image->type)->name);
        if (one->location.format->explain)
            json_object_update_new(entry, one->location.format->explain(one->writer));
        if (outputs->split) {
            int64_t files = ht_split_count(outputs->split);
            set_count(entry, "files", files);
            set_count(entry, "bytes", files * json_integer_value(json_object_get(entry, "bytes")));
        }
        json_array_append_new(report, entry);
    }
    return report;
}

static json_t *explain_parts(const ht_input *input, ht_join join)
{
    json_t *files = json_array();
    for (const ht_part *part = input->parts; part < input->parts + input->part_count; part++) {
        const int64_t *start = part->region.start;
        json_t *row = json_pack("{so}", "file", text_of(part->path));
        if (join == HT_JOIN_MOSAIC) {
            set_count(row, "x", start[HT_X]);
            set_count(row, "y", start[HT_Y]);
        } else {
            set_count(row,
                      join == HT_JOIN_Z   ? "z"
                      : join == HT_JOIN_T ? "t"
                                          : "band",
                      start[ht_join_axis(join)] + (join == HT_JOIN_BANDS));
        }
        json_array_append_new(files, row);
    }
    return files;
}

void ht_explain_joins(const ht_inputs *inputs, json_t *report)
{
    json_auto_t *joins = json_array();
    for (int i = 0; i < inputs->recipe->step_count; i++) {
        const ht_recipe_step *step = &inputs->recipe->steps[i];
        const ht_input *input = inputs->readers[i] ? ht_inputs_image(inputs, i, 0) : NULL;
        if (input && input->parts)
            json_array_append_new(joins, json_pack("{ss so}", "step", step->name, "files",
                                                   explain_parts(input, step->source.join)));
    }
    if (json_array_size(joins))
        json_object_set(report, "joins", joins);
}

/* ---- Sweeps ---- */

/* The steps that the sweep reads or computes, each once. */
static json_t *name_steps(const ht_schedule *schedule)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *names = json_array();
    for (int i = 0; i < schedule->value_count; i++)
        if (g_hash_table_add(named, (char *)schedule->values[i].node->step))
            json_array_append_new(names, json_string(schedule->values[i].node->step));
    return names;
}

static void add_name(GString *names, const ht_value *value)
{
    const ht_node *node = value->node;
    g_string_append_printf(names, "%s%s", names->len ? " + " : "", node->step);
    if (node->pass.name && !g_str_equal(node->pass.name, node->step))
        g_string_append_printf(names, ".%s", node->pass.name);
}

/* The passes in the order that a sample meets them. Copies only say where it is stored. */
static json_t *name_passes(const ht_stage *stage)
{
    g_autoptr(GString) names = g_string_new("");
    if (stage->head)
        add_name(names, stage->head);
    for (guint i = 0; i < stage->passes->len; i++) {
        const ht_value *pass = stage->passes->pdata[i];
        bool copy = !pass->node->vendor_defines && !g_strcmp0(pass->node->pass.name, "copy");
        if (pass != stage->head && (!copy || (!names->len && pass == stage->result)))
            add_name(names, pass);
    }
    return json_string(names->str);
}

static json_t *explain_value(const ht_value *value, const ht_layout *layout, json_t *row)
{
    const int64_t *made = layout->reaches[value->node->index].made;
    json_object_set_new(row, "region", triple(made[HT_X], made[HT_Y], made[HT_Z]));
    set_count(row, "bands", value->node->image.bands);
    json_object_set_new(row, "type", json_string(ht_facts(value->type)->name));
    json_object_set_new(row, "storage", json_string(value->on_image ? "image" : "buffer"));
    set_count(row, "bytes", layout->places[value->node->index].bytes);
    return row;
}

static json_t *explain_stage(const ht_stage *stage, const ht_layout *layout)
{
    static const char *const kinds[] = {[HT_WINDOW] = "window",
                                        [HT_RESAMPLE] = "resample",
                                        [HT_FOLD_Z] = "fold",
                                        [HT_FOLD_T] = "fold",
                                        [HT_RAW] = "raw"};
    const ht_pass *pass = ht_stage_pass(stage);
    bool point = !stage->head || (pass->kind == HT_WINDOW && !ht_node_has_halo(stage->head->node));
    json_t *row = json_pack("{so ss so si si}", "passes", name_passes(stage), "kind",
                            stage->by_fourier ? "fourier"
                            : point           ? "point"
                                              : kinds[pass->kind],
                            "halo", triple(pass->halo.x, pass->halo.y, pass->halo.z), "lanes",
                            stage->lanes, "scratch_per_pixel", (int)pass->scratch);
    if (pass->halo_t)
        set_count(row, "halo_t", pass->halo_t);
    return explain_value(stage->result, layout, row);
}

static json_t *explain_memory(const ht_tiling *tiling)
{
    json_t *memory = json_object();
    set_count(memory, "worker_host_bytes", tiling->worker_host_bytes);
    set_count(memory, "worker_device_bytes", tiling->worker_device_bytes);
    set_count(memory, "cache_bytes", tiling->cache_bytes);
    set_count(memory, "waiting_output_bytes", tiling->sink_bytes);
    set_count(memory, "table_bytes", tiling->table_bytes);
    set_count(memory, "host_bytes", tiling->host_bytes);
    set_count(memory, "device_bytes", tiling->device_bytes);
    return memory;
}

static json_t *explain_work(const ht_schedule *schedule, const ht_tiling *tiling)
{
    g_autoptr(ht_layout) layout = ht_layout_new(schedule, tiling->tile);
    json_t *reads = json_array(), *stages = json_array();
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        const int64_t *halo = layout->reaches[leaf->node->index].margin;
        json_t *row = json_pack("{ss so}", "step", leaf->node->step, "halo",
                                triple(halo[HT_X], halo[HT_Y], halo[HT_Z]));
        json_array_append_new(reads, explain_value(leaf, layout, row));
    }
    for (int i = 0; i < schedule->stage_count; i++)
        json_array_append_new(stages, explain_stage(&schedule->stages[i], layout));
    return json_pack("{so so}", "reads", reads, "kernels", stages);
}

static json_t *explain_sweep(const ht_planned_sweep *planned)
{
    ht_schedule *const *schedules = planned->schedules[0];
    const ht_tiling *tiling = &planned->tiling;
    const ht_region size = ht_sweep_size(&planned->sweep);
    json_t *sweep =
        json_pack("{ss si ss so so sI si sI sf}", "makes", planned->purpose, "times",
                  planned->times, "device", schedules[HT_GENERAL]->style.profile->name, "size",
                  triple(size.end[HT_X], size.end[HT_Y], size.end[HT_Z]), "tile",
                  triple(tiling->tile[HT_X], tiling->tile[HT_Y], tiling->tile[HT_Z]), "tiles",
                  (json_int_t)ht_tile_order_of(&planned->sweep, tiling, &size).total, "workers",
                  tiling->workers, "tiles_across_a_panel", (json_int_t)tiling->panel,
                  "work_with_halos", round(100 * tiling->overhead) / 100);
    if (tiling->tile[HT_T] > 1)
        set_count(sweep, "frames_in_a_tile", tiling->tile[HT_T]);
    if (planned->spill && planned->spill->resident)
        json_object_set_new(sweep, "kept_on_device", json_true());
    if (tiling->column[0] > 1 || tiling->column[1] > 1)
        json_object_set_new(sweep, "tiles_in_a_column",
                            json_integer(tiling->column[0] * tiling->column[1]));
    json_object_set_new(sweep, "steps", name_steps(schedules[HT_GENERAL]));
    json_object_update_new(sweep, explain_work(schedules[ht_usual_variant(schedules)], tiling));
    if (schedules[HT_CLEAN])
        json_object_set_new(sweep, "tiles_with_invalid_samples",
                            explain_work(schedules[HT_GENERAL], tiling));
    json_object_set_new(sweep, "memory", explain_memory(tiling));
    return sweep;
}

static void add_spill_bytes(json_t *image, int64_t bytes)
{
    set_count(image, "spill_bytes",
              json_integer_value(json_object_get(image, "spill_bytes")) + bytes);
}

static bool explain_plan(const ht_compiled_plan *compiled, json_t *image, GError **error)
{
    add_spill_bytes(image, compiled->plan->spill_bytes);
    for (guint i = 0; i < compiled->plan->sweeps->len; i++) {
        const ht_planned_sweep *planned = compiled->sweeps[i].planned;
        json_t *sweep = explain_sweep(planned);
        json_array_append_new(json_object_get(image, "sweeps"), sweep);
        if (planned->on_host)
            continue;
        ht_kernel_limits most;
        if (!ht_compiled_kernel_memory(&compiled->sweeps[i], &most, error))
            return false;
        set_count(json_object_get(sweep, "memory"), "local_bytes", most.local_bytes);
        set_count(json_object_get(sweep, "memory"), "private_bytes", most.private_bytes);
    }
    return true;
}

/* Adds the surveys that run just before the plan with this number. */
static void explain_surveys(const GArray *surveys, guint plan, json_t *image)
{
    for (guint i = 0; surveys && i < surveys->len; i++) {
        const ht_survey_record *own = &g_array_index(surveys, ht_survey_record, i);
        const ht_grid *grid = &own->grid;
        if (own->plans_before == plan)
            json_array_append_new(
                json_object_get(image, "sweeps"),
                json_pack("{ss si ss so so sI si s[s] s{sI}}", "makes", own->purpose, "times", 1,
                          "device", "none", "size",
                          triple(grid->size[HT_X], grid->size[HT_Y], grid->image->depth), "tile",
                          triple(grid->block[HT_X], grid->block[HT_Y], grid->block[HT_Z]), "tiles",
                          (json_int_t)grid->blocks, "workers", own->threads, "steps", own->step,
                          "memory", "host_bytes", (json_int_t)own->bytes));
    }
}

bool ht_explain_run(const ht_image_run *run, json_t *image, GError **error)
{
    add_spill_bytes(image, run->stored_bytes);
    for (guint i = 0; i <= run->plans->len; i++) {
        const ht_compiled_plan *plan = i < run->plans->len ? run->plans->pdata[i] : run->last_plan;
        explain_surveys(ht_whole_surveys(run->whole), i, image);
        if (plan && !explain_plan(plan, image, error))
            return false;
    }
    return true;
}
