/* An earlier output is known by the pipeline's text that it carries. If that says that it was
 * joined from this very folder, it is left out. Any other output of halotile's may be a proper
 * input, as when one run's slices are joined by the next, so it gets a warning only if it is unlike
 * the rest.
 */
#include "batch/joined.h"

#include <string.h>

#include "batch/fingerprint.h"
#include "batch/guard.h"
#include "batch/origin.h"
#include "io/identity.h"

static int compare_as_given(const void *one, const void *other)
{
    const ht_found *a = *(ht_found *const *)one, *b = *(ht_found *const *)other;
    return a->operand != b->operand ? a->operand - b->operand
                                    : strverscmp(a->entry.input, b->entry.input);
}

/* ---- Earlier outputs ---- */

/* The first path of each kind of maker. */
typedef struct makers {
    const char *first[HT_MADE_BY_JOIN + 1];
} makers;

static void note_maker(makers *self, const char *path, ht_maker maker)
{
    self->first[maker] = self->first[maker] ? self->first[maker] : path;
}

static void warn_of_mix(const makers *self, const ht_log *log)
{
    const char *joined = self->first[HT_MADE_BY_JOIN], *made = self->first[HT_MADE_BY_HALOTILE];
    const char *foreign = self->first[HT_MADE_ELSEWHERE];
    const char *suspect = joined ? joined : made;
    const char *other = foreign ? foreign : joined ? made : NULL;
    if (suspect && other)
        ht_say(
            log, HT_WARNING,
            "%s is the output of an earlier %s, unlike %s, and is joined too; move it away if it "
            "is no part of the image",
            suspect, joined ? "join" : "run", other);
}

void ht_joined_warn_of_outputs(const GPtrArray *paths, const ht_log *log)
{
    makers seen = {0};
    for (guint i = 0; i < paths->len && paths->len > 1; i++)
        note_maker(&seen, paths->pdata[i], ht_fingerprint_maker(paths->pdata[i], NULL, NULL));
    warn_of_mix(&seen, log);
}

typedef struct sieve {
    const ht_recipe *recipe;
    const char *output;
    const char *origin; /* of any set of files in this folder */
    makers seen;
    char *first_dropped; /* of those that are not this run's outputs */
    int dropped;
} sieve;

static bool is_own_output(const sieve *self, const char *path)
{
    g_autofree char *identity = ht_file_identity(path);
    for (int i = 0; self->output && i < self->recipe->output_count; i++) {
        g_autofree char *output = ht_recipe_output_path(self->recipe, i, self->output);
        g_autofree char *other = ht_file_identity(output);
        if (g_str_equal(identity, other))
            return true;
    }
    return false;
}

static bool is_earlier_output(void *user, const ht_found *one)
{
    sieve *self = user;
    const char *path = one->entry.input;
    bool is_of_folder = false;
    ht_maker maker = ht_fingerprint_maker(path, self->origin, &is_of_folder);
    if (one->named || !is_of_folder) {
        note_maker(&self->seen, path, maker);
        return false;
    }
    if (!is_own_output(self, path) && self->dropped++ == 0)
        self->first_dropped = g_strdup(path);
    return true;
}

bool ht_joined_choose(GPtrArray *found, const char *root, const ht_recipe *recipe,
                      const char *output, const ht_log *log, GError **error)
{
    for (guint i = 0; i < found->len; i++) {
        const ht_batch_entry *entry = found->pdata[i];
        if (entry->problem)
            return ht_fail(error, HT_FAILED, "%s: %s", entry->input, entry->problem);
    }
    g_ptr_array_sort(found, compare_as_given);
    g_autofree char *origin = ht_origin_of_set(root, &(ht_file_set){0});
    sieve self = {recipe, output, origin, .dropped = 0};
    ht_found_drop(found, is_earlier_output, &self);
    g_autofree char *first = self.first_dropped;
    if (self.dropped == 1)
        ht_say(log, HT_WARNING,
               "%s is left out, since an earlier join made it from this folder; to join it too, "
               "name it as an input",
               first);
    else if (self.dropped)
        ht_say(
            log, HT_WARNING,
            "%d files such as %s are left out, since an earlier join made them from this folder; "
            "to join them too, name them as inputs",
            self.dropped, first);
    if (!found->len)
        return ht_fail(error, HT_REFUSED,
                       "%s holds only earlier outputs, so there is nothing to join; to join those, "
                       "name them as inputs",
                       root);
    warn_of_mix(&self.seen, log);
    return true;
}

/* ---- The list ---- */

GPtrArray *ht_joined_paths(const GPtrArray *found)
{
    GPtrArray *paths = g_ptr_array_new_full(found->len, g_free);
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(paths, g_strdup(((const ht_found *)found->pdata[i])->entry.input));
    return paths;
}

static GPtrArray *list_members(const ht_job *job, const ht_search *search, GError **error)
{
    g_autofree char *root = NULL;
    g_autoptr(GPtrArray) found = ht_batch_find(search, &root, error);
    if (!found)
        return NULL;
    g_autoptr(ht_globs) globs = ht_globs_new(job->recipe);
    bool listed = ht_found_group(found, &job->recipe->steps[0].source, search->log, error) &&
                  ht_batch_drop_second_inputs(found, job->recipe, globs, search->log, error) &&
                  ht_joined_choose(found, root, job->recipe, job->output, search->log, error);
    return listed ? ht_joined_paths(found) : NULL;
}

static GPtrArray *list_alone(const char *const *inputs, GError **error)
{
    if (inputs[1]) {
        ht_fail(error, HT_REFUSED,
                "it takes one input, unless [source] has `join` to make one image of several");
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(*inputs));
    return paths;
}

GPtrArray *ht_joined_give(ht_job *job, const char *const *inputs, const char *const *include,
                          GError **error)
{
    if (!inputs || !*inputs) {
        ht_fail(error, HT_REFUSED, "an input is needed");
        return NULL;
    }
    bool joins = ht_recipe_joins(job->recipe);
    const ht_search search = {inputs, include,
                              .log = job->log ? job->log : ht_engine_log(job->engine)};
    GPtrArray *paths = joins ? list_members(job, &search, error) : list_alone(inputs, error);
    if (paths)
        job->input = paths->pdata[0];
    if (paths && joins)
        job->members = (ht_file_set){(const char *const *)paths->pdata, paths->len};
    return paths;
}
