/* Opening the devices takes about as long as a round trip, so one hides the other. Only a plan can
 * tell for sure whether a device is needed, but nearly every recipe with a filter needs one. */
#include "job/servers.h"

#include "io/remote.h"

/* Loading a driver holds the dynamic linker's lock, which a thread needs for its first request. */
enum { HEAD_START_MICROSECONDS = 4000 };

GPtrArray *ht_job_ask_servers(const ht_job *job)
{
    const ht_recipe *recipe = job->recipe;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool has_filter = false;
    for (int step = 0; step < recipe->step_count; step++) {
        if (recipe->steps[step].entry)
            has_filter = true;
        else if (job->inputs && job->inputs[step].format)
            g_ptr_array_add(paths, g_strdup(job->inputs[step].path ? job->inputs[step].path : ""));
        else if (job->input)
            g_ptr_array_add(paths, ht_recipe_input_path(recipe, step, job->input));
    }
    GPtrArray *handles = ht_remote_start_all((const char *const *)paths->pdata, paths->len);
    g_ptr_array_extend_and_steal(handles,
                                 ht_remote_start_all(job->members.paths, job->members.count));
    if (handles->len && has_filter) {
        g_usleep(HEAD_START_MICROSECONDS);
        ht_engine_devices(job->engine, NULL);
    }
    return handles;
}
