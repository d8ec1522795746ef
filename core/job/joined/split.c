/* The files are made a group at a time, since each takes descriptors. All the tiles of a group go
 * into one queue, so that even small sheets keep every worker busy. A sheet of a mosaic has tiles
 * of its own, because sheets may overlap. The files of a series share tiles, because a tile that
 * runs through many planes computes its halo only once. */
#include "job/joined/split.h"

#include <string.h>

#include "formats/formats.h"
#include "job/joined/parts.h"
#include "job/joined/sheet_order.h"

/* Of all outputs together. Each may have a temporary file, and its part is open too. */
enum { MOST_OPEN_FILES = 32 };

/* One output of one part. */
typedef struct part_file {
    ht_target target;
    ht_write_request request;
    ht_writer *writer;
} part_file;

typedef struct open_part {
    const ht_part *part;
    ht_region box;
    ht_reader *reader; /* for its metadata */
    part_file *files;  /* by output */
    GPtrArray *memory;
} open_part;

struct ht_split {
    ht_outputs *outputs;
    const ht_input *joined;
    ht_join join;
    GPtrArray *due;          /* the ht_part pointers whose files are to be made, in order */
    int64_t samples;         /* of all their boxes */
    open_part largest;       /* its writers belong to the caller */
    const ht_tiling *tiling; /* of the outputs' sweep, once that runs */
};

static ht_region box_of(const ht_split *self, const ht_part *part)
{
    return ht_part_box(&self->outputs->each->joined, part, self->join);
}

/* ---- One part ---- */

static void close_part(open_part *own, int outputs)
{
    for (int i = 0; own->files && i < outputs; i++)
        g_clear_pointer(&own->files[i].writer, ht_writer_free);
    g_clear_pointer(&own->files, g_free);
    g_clear_pointer(&own->memory, g_ptr_array_unref);
    g_clear_pointer(&own->reader, ht_reader_close);
}

static bool open_one(const ht_split *self, const ht_part *part, open_part *own, GError **error)
{
    const ht_location location = {.format = ht_format_to_read(part->path), .path = part->path};
    *own = (open_part){
        part, box_of(self, part), ht_formats_open(&location, part->options, NULL, error),
        g_new0(part_file, self->outputs->count), g_ptr_array_new_with_free_func(g_free)};
    return own->reader != NULL;
}

/* The path of that file. A plan knows only the first part's, if any. */
static const char *path_of(const ht_split *self, open_part *own, int output)
{
    const ht_job *job = self->outputs->job;
    const char *main = job->member_outputs ? job->member_outputs[own->part->given] : NULL;
    if (!main)
        return self->outputs->each[output].location.path;
    char *path = ht_recipe_output_path(job->recipe, output, main);
    g_ptr_array_add(own->memory, path);
    return path;
}

static ht_writer *lay_out(const ht_split *self, open_part *own, int output, GError **error)
{
    const ht_destination *one = &self->outputs->each[output];
    const ht_format *format = one->location.format;
    const ht_region box = ht_part_box(&one->joined, own->part, self->join);
    part_file *file = &own->files[output];
    file->target = ht_part_target(&one->joined, &box, own->reader->format->image(own->reader, 0),
                                  own->part, own->memory);
    file->target.bits = one->targets->bits;
    file->request = one->request;
    file->request.path = path_of(self, own, output);
    file->request.targets = &file->target;
    if (ht_format_to_write(file->request.path, NULL) == format)
        return format->create(&file->request, error);
    ht_fail(error, HT_REFUSED,
            "%s would not be a %s file as the others are; split one format at a time",
            file->request.path, format->name);
    return NULL;
}

/* ---- The split ---- */

static bool check_outputs(const ht_split *self, GError **error)
{
    const ht_destination *first = self->outputs->each;
    for (const ht_destination *one = first; one < first + self->outputs->count; one++) {
        const ht_target *own = &one->joined;
        const ht_region ours = ht_region_of(&own->image),
                        theirs = ht_region_of(&first->joined.image);
        bool same_grid = true;
        for (int i = 0; i < 6; i++)
            same_grid &= own->lineage.map[i] == first->joined.lineage.map[i];
        for (int axis = HT_X; axis <= HT_T; axis++)
            same_grid &= ours.end[axis] == theirs.end[axis];
        if (!ht_parts_check(own, self->joined, self->join, error))
            return ht_fail_within(error, "%s", one->recipe->where);
        if (!same_grid)
            return ht_fail(error, HT_REFUSED,
                           "%s: with split = inputs, all outputs must lie on one grid; make this "
                           "one in a run of its own",
                           one->recipe->where);
    }
    return true;
}

static void report_done(const ht_split *self, const ht_part *part)
{
    const ht_job *job = self->outputs->job;
    if (job->member_done)
        job->member_done(job->options.user, part->given);
}

/* Lists the parts that are due, and returns the largest of all. */
static const ht_part *list_parts(ht_split *self)
{
    const char *const *paths = self->outputs->job->member_outputs;
    const ht_part *largest = NULL;
    int64_t most = 0;
    for (const ht_part *part = self->joined->parts;
         part < self->joined->parts + self->joined->part_count; part++) {
        const ht_region box = box_of(self, part);
        int64_t samples = ht_region_is_empty(&box) ? 0 : ht_region_samples(&box);
        largest = samples > most ? part : largest;
        most = MAX(most, samples);
        if (paths && !paths[part->given])
            continue;
        self->samples += samples;
        if (samples)
            g_ptr_array_add(self->due, (void *)part);
        else
            report_done(self, part);
    }
    return largest;
}

static bool prepare(ht_split *self, GError **error)
{
    if (!self->joined->parts || ht_source_is_warped(&self->outputs->job->recipe->steps[0].source))
        return ht_fail(
            error, HT_REFUSED,
            "%s: split = inputs needs `join` in [source], and inputs that keep their own "
            "grid, so neither `crs` nor `resolution`",
            self->outputs->each->recipe->where);
    if (!check_outputs(self, error))
        return false;
    const ht_part *largest = list_parts(self);
    return largest ? open_one(self, largest, &self->largest, error)
                   : ht_fail(error, HT_REFUSED,
                             "the result lies over none of the inputs, so split = inputs has "
                             "nothing to write");
}

ht_split *ht_split_new(ht_outputs *outputs, GError **error)
{
    ht_split *self = g_new(ht_split, 1);
    *self = (ht_split){outputs, ht_inputs_image(outputs->inputs, 0, 0),
                       outputs->job->recipe->steps[0].source.join, .due = g_ptr_array_new()};
    if (!prepare(self, error))
        g_clear_pointer(&self, ht_split_free);
    return self;
}

void ht_split_free(ht_split *split)
{
    close_part(&split->largest, split->outputs->count);
    g_ptr_array_unref(split->due);
    g_free(split);
}

int64_t ht_split_count(const ht_split *split)
{
    return split->due->len;
}

ht_writer *ht_split_lay_out(ht_split *split, int output, GError **error)
{
    return lay_out(split, &split->largest, output, error);
}

/* ---- Handing tiles to their files ---- */

typedef struct router {
    ht_sink sink;
    const open_part *parts;
    int count, output;
    bool mask, by_band; /* `by_band` says that each part takes only some of the view's bands */
} router;

static bool route(const ht_sink *sink, const ht_view *view, GError **error)
{
    const router *self = sink->state;
    for (const open_part *own = self->parts; own < self->parts + self->count; own++) {
        ht_region box = own->box;
        if (!self->by_band) {
            box.start[HT_BAND] = 0;
            box.end[HT_BAND] = view->region.end[HT_BAND];
        }
        const ht_region both = ht_region_intersect(&box, &view->region);
        if (ht_region_is_empty(&both))
            continue;
        ht_view moved = ht_view_part(view, &both);
        for (int axis = 0; axis < HT_AXES; axis++) {
            moved.region.start[axis] -= box.start[axis];
            moved.region.end[axis] -= box.start[axis];
        }
        const ht_writer *writer = own->files[self->output].writer;
        const ht_sink *next = writer->format->sink(writer, 0, self->mask);
        if (!next->put(next, &moved, error))
            return false;
    }
    return true;
}

static const ht_sink *keep_router(router like, bool mask, ht_goals *goals)
{
    router *own = ht_goals_keep(goals, &like, sizeof like);
    own->sink = (ht_sink){.put = route, .state = own};
    own->mask = mask;
    own->by_band &= !mask;
    return &own->sink;
}

/* The portion that fills these parts, whose boxes make up one larger box. `goals` keeps it. */
static ht_portion portion_for(const ht_split *self, const ht_output *made, const open_part *parts,
                              int count, ht_goals *goals)
{
    ht_region region = ht_region_hull(&parts[0].box, &parts[count - 1].box);
    region.start[HT_BAND] = 0;
    region.end[HT_BAND] = INT64_MAX;
    for (int i = 0; i < self->outputs->count; i++) {
        ht_destination *one = &self->outputs->each[i];
        const router like = {
            .parts = parts, .count = count, .output = i, .by_band = self->join == HT_JOIN_BANDS};
        bool has_mask = made[i].mask && one->writer->format->sink(one->writer, 0, true);
        ht_destination_add_goals(one, &made[i], &region, keep_router(like, false, goals),
                                 has_mask ? keep_router(like, true, goals) : NULL, goals);
    }
    return (ht_portion){(const ht_sink *const *)goals->sinks->pdata,
                        ht_goals_keep(goals, &region, sizeof region)};
}

/* ---- Groups ---- */

typedef struct group {
    const ht_split *split;
    int count, portion_count;
    open_part parts[MOST_OPEN_FILES];
    ht_goals goals[MOST_OPEN_FILES];
    ht_portion portions[MOST_OPEN_FILES];
} group;

static void clear_group(group *self)
{
    for (int i = 0; i < self->count; i++)
        close_part(&self->parts[i], self->split->outputs->count);
    for (int i = 0; i < self->portion_count; i++)
        ht_goals_clear(&self->goals[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(group, clear_group)

static bool begin_part(group *self, const ht_part *part, GError **error)
{
    open_part *own = &self->parts[self->count++];
    if (!open_one(self->split, part, own, error))
        return false;
    for (int i = 0; i < self->split->outputs->count; i++) {
        ht_writer *writer = own->files[i].writer = lay_out(self->split, own, i, error);
        if (!writer || (writer->format->begin && !writer->format->begin(writer, error)))
            return false;
    }
    return true;
}

static void make_portions(group *self, const ht_output *made)
{
    for (int first = 0, end; first < self->count; first = end) {
        for (end = first + 1; self->split->join != HT_JOIN_MOSAIC && end < self->count &&
                              self->parts[end].part == self->parts[end - 1].part + 1;)
            end++;
        ht_goals *goals = &self->goals[self->portion_count];
        *goals = ht_goals_new();
        self->portions[self->portion_count++] =
            portion_for(self->split, made, &self->parts[first], end - first, goals);
    }
}

static bool commit_group(const group *self, GError **error)
{
    const ht_outputs *outputs = self->split->outputs;
    for (const open_part *own = self->parts; own < self->parts + self->count; own++)
        for (const part_file *file = own->files; file < own->files + outputs->count; file++)
            if (file->writer->format->finish && !file->writer->format->finish(file->writer, error))
                return false;
    if (!ht_inputs_unchanged(outputs->inputs, error))
        return false;
    for (const open_part *own = self->parts; own < self->parts + self->count; own++) {
        for (const part_file *file = own->files; file < own->files + outputs->count; file++)
            if (!ht_formats_commit(file->writer, &file->request, error))
                return false;
        report_done(self->split, own->part);
    }
    return true;
}

/* A group of slices is a whole number of tiles deep, if it can be. */
static int group_size(const ht_split *self)
{
    int most = MAX(MOST_OPEN_FILES / self->outputs->count, 1);
    int64_t depth = self->join == HT_JOIN_Z ? self->tiling->tile[HT_Z] : 1;
    return depth < most ? most - (int)(most % depth) : most;
}

static int compare_sheets(const void *one, const void *other, void *split)
{
    const ht_split *self = split;
    const ht_region a = box_of(self, *(const ht_part *const *)one),
                    b = box_of(self, *(const ht_part *const *)other);
    return ht_sheets_compare(&a, &b, self->tiling);
}

static bool fill_group(group *self, ht_executor *executor, const ht_compiled_plan *plan,
                       double share, GError **error)
{
    double samples = 0;
    for (int i = 0; i < self->count; i++)
        samples += (double)ht_region_samples(&self->parts[i].box);
    share *= samples / (double)self->split->samples;
    if (self->split->join != HT_JOIN_MOSAIC)
        return ht_execute(executor, plan, self->portions, self->portion_count, share, error);
    g_autoptr(GArray) rows = ht_sheets_interleave(self->portions, self->portion_count,
                                                  self->split->tiling, self->parts->memory);
    return ht_execute(executor, plan, (const ht_portion *)rows->data, (int)rows->len, share, error);
}

bool ht_split_run(ht_split *split, const ht_output *made, ht_executor *executor,
                  const ht_compiled_plan *plan, double share, GError **error)
{
    split->tiling = &plan->sweeps[plan->plan->sweeps->len - 1].planned->tiling;
    if (split->join == HT_JOIN_MOSAIC)
        g_ptr_array_sort_with_data(split->due, compare_sheets, split);
    for (guint next = 0; next < split->due->len;) {
        g_auto(group) own = {.split = split};
        while (own.count < group_size(split) && next < split->due->len)
            if (!begin_part(&own, split->due->pdata[next++], error))
                return false;
        make_portions(&own, made);
        if (!fill_group(&own, executor, plan, share, error) || !commit_group(&own, error))
            return false;
    }
    return true;
}
