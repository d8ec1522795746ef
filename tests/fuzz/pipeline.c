/* A pipeline's text, then after a zero byte each, -e steps and --set assignments in turn. Whatever
 * is accepted must be in order, and its own text must give the same recipe. The same text is also
 * tried as a .cl filter. */
#include <string.h>

#include "pipeline/script.h"
#include "registry/entry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(void *user G_GNUC_UNUSED, ht_level level G_GNUC_UNUSED,
                   const char *text G_GNUC_UNUSED)
{
}

static const ht_log silent = {.emit = ignore};

static void compare_steps(const ht_recipe_step *one, const ht_recipe_step *other, int index)
{
    g_assert_cmpstr(one->name, ==, other->name);
    g_assert_cmpstr(one->file, ==, other->file);
    g_assert_true(one->entry == other->entry && one->border == other->border);
    g_assert_cmpmem(one->inputs, one->input_count * sizeof(int), other->inputs,
                    other->input_count * sizeof(int));
    for (int i = 0; i < one->input_count; i++)
        g_assert_cmpint(one->inputs[i], <, index);
    for (int i = 0; one->entry && i < one->entry->param_count; i++) {
        const ht_arg *mine = &one->args[i].value, *theirs = &other->args[i].value;
        g_assert_cmpstr(mine->text, ==, theirs->text);
        g_assert_true(mine->given == theirs->given && mine->number == theirs->number);
        g_assert_cmpint(mine->count, ==, mine->rows * mine->columns);
    }
}

static void check_round_trip(const ht_recipe *recipe, ht_registry *registry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ht_script) script = ht_script_parse(recipe->text, &error);
    g_assert_no_error(error);
    ht_recipe *again = ht_script_check(script, registry, &silent, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(again->text, ==, recipe->text);
    g_assert_cmpint(again->step_count, ==, recipe->step_count);
    g_assert_cmpint(again->output_count, ==, recipe->output_count);
    for (int i = 0; i < recipe->step_count; i++) {
        compare_steps(&recipe->steps[i], &again->steps[i], i);
        if (!recipe->steps[i].entry)
            g_free(ht_recipe_input_path(recipe, i, "in/a.tif"));
    }
    for (int i = 0; i < recipe->output_count; i++)
        g_assert_cmpint(again->outputs[i].input, ==, recipe->outputs[i].input);
    ht_recipe_free(again);
}

static void try_pipeline(const char *text, const char *end, ht_registry *registry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ht_script) script = ht_script_parse(text, &error);
    for (bool adds = true; !error && (text += strlen(text) + 1) < end; adds = !adds)
        (adds ? ht_script_add : ht_script_set)(script, text, &error);
    ht_recipe *recipe = error ? NULL : ht_script_check(script, registry, &silent, &error);
    g_assert_true(recipe ? !error : error && error->code == HT_REFUSED);
    if (recipe)
        check_round_trip(recipe, registry);
    ht_recipe_free(recipe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static ht_registry *registry;
    if (!registry)
        registry = ht_registry_new(NULL, &silent);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    try_pipeline(text->str, text->str + size, registry);

    g_autoptr(GError) error = NULL;
    g_autoptr(ht_module) module = ht_module_new("fuzzed.cl");
    bool loaded = ht_module_load_cl(module, text->str, &error);
    g_assert_true(loaded == !error);
    return 0;
}
