#include "job/images.h"

/* An image of up to this many pixels has too few tiles for all the cores. */
#define SMALL_PIXELS (1 << 21)
#define LEAST_LANE_MEMORY (32 << 20)

/* Small images go side by side, each in a lane with its share of the threads and the memory. */
typedef struct lanes {
    ht_running *job;
    ht_outputs *outputs;
    GArray *images; /* of int64_t */
    int count, threads;
    atomic_uint next;
    _Atomic(GError *) error; /* the first */
} lanes;

static void narrow_to_lane(const lanes *self, ht_course *course)
{
    course->threads = self->threads / self->count;
    course->memory /= self->count;
    course->recurs = true;
}

static bool fits_lanes(const lanes *self)
{
    for (guint i = self->next; ht_job_memory(self->job->job) && i < self->images->len; i++) {
        int64_t index = g_array_index(self->images, int64_t, i);
        if (i > self->next && g_array_index(self->images, int64_t, i - 1) == index - 1 &&
            ht_running_repeats(self->job, index))
            continue;
        g_auto(ht_attempt) dry = ht_attempt_dry(self->job, true);
        g_autoptr(GError) refusal = NULL;
        narrow_to_lane(self, &dry.course);
        if (!ht_attempt_sweep(self->job, &dry, self->outputs, index, &refusal))
            return false;
    }
    return true;
}

static void count_lanes(lanes *self)
{
    const ht_job *job = self->job->job;
    self->count = MIN(self->threads, (int)(self->images->len - self->next));
    if (ht_job_memory(job))
        self->count = (int)MIN(self->count, ht_job_memory(job) / LEAST_LANE_MEMORY);
    if (self->count < 2 || ht_engine_options(job->engine)->device_memory || !fits_lanes(self))
        self->count = 1;
}

static bool make(ht_running *self, ht_attempt *real, ht_outputs *outputs, int64_t index,
                 GError **error)
{
    bool made = ht_attempt_sweep(self, real, outputs, index, error);
    /* The plan that finds out how much would do must start with nothing, as the next run will. */
    if (real->course.wanted_memory > 0)
        self->lacks_memory = real->is_fleeting = true;
    return made;
}

static void *run_lane(void *user)
{
    lanes *self = user;
    GError *error = NULL, *none = NULL;
    for (guint i; !self->error && !error && (i = self->next++) < self->images->len;) {
        int64_t index = g_array_index(self->images, int64_t, i);
        g_auto(ht_attempt) real = ht_attempt_real(self->job, index);
        narrow_to_lane(self, &real.course);
        make(self->job, &real, self->outputs, index, &error);
    }
    if (error && !atomic_compare_exchange_strong(&self->error, &none, error))
        g_error_free(error);
    return NULL;
}

/* The first goes alone, to find how many threads the devices take. */
static bool make_small(ht_running *self, ht_outputs *outputs, GArray *images, GError **error)
{
    lanes all = {self, outputs, images, .next = 1};
    {
        int64_t index = g_array_index(images, int64_t, 0);
        g_auto(ht_attempt) real = ht_attempt_real(self, index);
        if (!make(self, &real, outputs, index, error))
            return false;
        all.threads = real.course.most_workers;
    }
    count_lanes(&all);
    ht_run_threads(all.count, run_lane, &all);
    if (all.error)
        g_propagate_error(error, all.error);
    return !all.error;
}

/* What ranks spill together goes beside the output, for --tmp-dir may be a host's own. */
static bool make_large(ht_running *self, ht_outputs *outputs, int64_t index, GError **error)
{
    g_autofree char *shared = self->job->comm ? g_path_get_dirname(self->job->output) : NULL;
    g_auto(ht_attempt) real = ht_attempt_real(self, index);
    real.course.comm = self->job->comm;
    real.course.tmp_dir = shared ? shared : self->tmp_dir;
    return make(self, &real, outputs, index, error);
}

bool ht_make_images(ht_running *self, ht_outputs *outputs, GError **error)
{
    const ht_comm *comm = self->job->comm;
    g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t index = 0, turn = 0; index < self->files.image_count; index++) {
        if (self->files.image_count == 1 || ht_running_pixels(self, index) > SMALL_PIXELS) {
            if (!make_large(self, outputs, index, error))
                return false;
        } else if (!comm || turn++ % comm->size == comm->rank) {
            g_array_append_val(small, index);
        }
    }
    return !small->len || make_small(self, outputs, small, error);
}
