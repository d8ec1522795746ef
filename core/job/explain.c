#include "job/explain.h"

#include <math.h>

#include "base/type.h"
#include "exec/dispatch.h"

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

static json_t *explain_step(const ht_recipe *recipe, int index)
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
    for (int i = 0; i < recipe->output_count; i++)
        if (recipe->outputs[i].input == index)
            json_array_append_new(outputs, json_integer(i));
    json_object_update_new(row, json_pack("{ss* so so so}", "filter",
                                          step->entry ? step->entry->filter.name : NULL, "keys",
                                          keys, "inputs", inputs, "outputs", outputs));
    return row;
}

json_t *ht_explain_recipe(const ht_recipe *recipe)
{
    json_t *steps = json_array();
    for (int i = 0; i < recipe->step_count; i++)
        json_array_append_new(steps, explain_step(recipe, i));
    return steps;
}

/* Those that the sweep reads or computes, each once. */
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
                            point ? "point" : kinds[pass->kind], "halo",
                            triple(pass->halo.x, pass->halo.y, pass->halo.z), "lanes", stage->lanes,
                            "scratch_per_pixel", (int)pass->scratch);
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

static bool add_kernel_memory(json_t *memory, ht_compiled *compiled, ht_variant variant,
                              ht_queue *queue, GError **error)
{
    const ht_schedule *schedule = compiled->schedules[variant];
    const ht_build *build = ht_compiled_build(compiled, variant, queue, error);
    int64_t local = 0, private = 0;
    for (int i = 0; build && i < schedule->stage_count; i++) {
        ht_kernel *kernel = ht_compiled_kernel(build, schedule, &schedule->stages[i], queue, error);
        if (!kernel)
            return false;
        local = MAX(local, ht_kernel_get_limits(kernel)->local_bytes);
        private = MAX(private, ht_kernel_get_limits(kernel)->private_bytes);
    }
    set_count(memory, "local_bytes", local);
    set_count(memory, "private_bytes", private);
    return build != NULL;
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

json_t *ht_explain_sweep(const ht_dispatch *dispatch, const char *purpose, GError **error)
{
    ht_compiled *compiled = dispatch->compiled_all->pdata[0];
    const ht_tiling *tiling = dispatch->tiling;
    ht_variant usual = ht_compiled_usual_variant(compiled);
    ht_region domain = ht_sweep_domain(dispatch->sweep);
    json_auto_t *sweep = json_pack(
        "{ss ss so so sI si sI sf}", "makes", purpose, "device", compiled->unit.style.profile->name,
        "size", triple(domain.end[HT_X], domain.end[HT_Y], domain.end[HT_Z]), "tile",
        triple(tiling->tile[HT_X], tiling->tile[HT_Y], tiling->tile[HT_Z]), "tiles",
        (json_int_t)ht_dispatch_tile_count(dispatch->sweep, tiling), "workers", tiling->workers,
        "tiles_across_a_panel", (json_int_t)tiling->panel, "work_with_halos",
        round(100 * tiling->overhead) / 100);
    json_object_set_new(sweep, "steps", name_steps(compiled->schedules[HT_GENERAL]));
    json_object_update_new(sweep, explain_work(compiled->schedules[usual], tiling));
    if (usual != HT_GENERAL)
        json_object_set_new(sweep, "tiles_with_invalid_samples",
                            explain_work(compiled->schedules[HT_GENERAL], tiling));
    json_t *memory = explain_memory(tiling);
    json_object_set_new(sweep, "memory", memory);
    if (!compiled->unit.device)
        return json_incref(sweep);

    ht_queue *queue = ht_queue_new(compiled->unit.device, error);
    bool built = queue && add_kernel_memory(memory, compiled, usual, queue, error);
    g_clear_pointer(&queue, ht_queue_free);
    return built ? json_incref(sweep) : NULL;
}
