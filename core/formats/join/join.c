/* Opens each file once, to check it and to note where it lies, and then closes it until its blocks
 * are read. Only the first stays open, for its metadata. */
#include <inttypes.h>
#include <string.h>

#include "formats/formats.h"
#include "formats/join/joined.h"
#include "io/identity.h"
#include "io/path.h"
#include "io/remote.h"
#include "io/url.h"

static const ht_format join_format;

void *ht_joined_keep(ht_joined *self, const void *data, size_t bytes)
{
    void *copy = g_memdup2(data, bytes);
    g_ptr_array_add(self->memory, copy);
    return copy;
}

static const char *keep_text(ht_joined *self, const char *text)
{
    return text ? ht_joined_keep(self, text, strlen(text) + 1) : NULL;
}

static const ht_units *keep_units(ht_joined *self, const ht_image *image)
{
    ht_units *units = ht_joined_keep(self, image->units, image->bands * sizeof *units);
    for (int band = 0; units && band < image->bands; band++)
        units[band].curve =
            ht_joined_keep(self, units[band].curve, units[band].curve_count * sizeof(float));
    return units;
}

/* A band that has no name, and is the only one of its file, is called after that file. */
static void add_labels(ht_joined *self, const char *path, const ht_input *part)
{
    g_autofree char *name = ht_path_name(path);
    g_autofree char *stem = g_filename_display_name(name);
    *(char *)ht_path_extension(stem) = '\0';
    for (int band = 0; band < part->image.bands; band++) {
        ht_band_label label = part->labels ? part->labels[band] : (ht_band_label){0};
        label.name = keep_text(self, label.name || part->image.bands > 1 ? label.name : stem);
        label.unit = keep_text(self, label.unit);
        g_array_append_val(self->labels, label);
    }
}

/* A name that the files do not share, such as "slice 1", is about one file and not about a band. */
static void drop_differing_labels(ht_joined *self, const ht_input *part)
{
    int bands = self->input.image.bands;
    if (self->input.labels == self->input.first->labels)
        self->input.labels =
            ht_joined_keep(self, self->input.labels, bands * sizeof(ht_band_label));
    ht_band_label *labels = (ht_band_label *)self->input.labels;
    for (int band = 0; part->labels && band < bands; band++) {
        const ht_band_label *own = &part->labels[band];
        if (own->name && g_strcmp0(own->name, labels[band].name) != 0)
            labels[band].name = NULL;
        if (own->unit && g_strcmp0(own->unit, labels[band].unit) != 0)
            labels[band].unit = NULL;
    }
}

/* ---- The parts ---- */

/* Returns the part's member, held, with *reader set. A file of a series may itself have many pages,
 * which then follow one another along the series' axis. */
static ht_member *open_part(ht_joined *self, ht_part *part, const ht_reader **reader,
                            GError **error)
{
    part->options = &self->as_given;
    ht_member *member = ht_members_add(self->members, part->path, part->options, NULL);
    if (!(*reader = ht_member_hold(member, error)))
        return NULL;
    if ((*reader)->count > 1 && self->as_stack.axes != self->as_given.axes) {
        ht_member_release(member);
        part->options = &self->as_stack;
        member = ht_members_add(self->members, part->path, part->options, NULL);
        if (!(*reader = ht_member_hold(member, error)))
            return NULL;
    }
    if ((*reader)->count == 1)
        return member;
    ht_fail(error, HT_REFUSED,
            "%s has %" PRId64
            " images, and `join` takes one from each file; choose it with `pages`",
            part->path, (*reader)->count);
    ht_member_release(member);
    return NULL;
}

static bool add_part(ht_joined *self, int64_t index, GError **error)
{
    const ht_reader *reader = NULL;
    ht_member *member = open_part(self, &self->parts[index], &reader, error);
    if (!member)
        return false;
    const ht_input *part = reader->format->image(reader, 0);
    if (index == 0) {
        self->input = *part;
        self->input.first = part;
        self->input.metadata = NULL;
    }
    bool fits = ht_joined_place(self, index, part, error);
    self->samples[index] =
        (ht_part_samples){.pixels = ht_member_source(member, 0, false),
                          .mask = part->mask ? ht_member_source(member, 0, true) : NULL,
                          .has_nodata = part->image.has_nodata,
                          .nodata = part->image.nodata,
                          .bits = part->bits,
                          .white = part->image.white,
                          .units = keep_units(self, &part->image)};
    self->input.image.classes &= part->image.classes;
    self->input.image.categorical &= part->image.categorical;
    if (self->join == HT_JOIN_BANDS)
        add_labels(self, self->parts[index].path, part);
    else if (fits && index > 0 && self->input.labels)
        drop_differing_labels(self, part);
    if (index > 0)
        ht_member_release(member);
    return fits;
}

/* A batch lists each OME-TIFF set once, but a list of files may come from elsewhere. Every member
 * would then add the whole set again. */
static bool check_not_one_set(const ht_joined *self, GError **error)
{
    const char *first = self->parts[0].path;
    const ht_format *format = ht_format_to_read(first);
    if (!format->companions || self->as_given.axes == HT_PAGES_APART)
        return true;
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    format->companions(first, others);
    for (guint i = 0; i < others->len; i++)
        g_hash_table_add(known, ht_file_identity(others->pdata[i]));
    for (int64_t i = 1; others->len > 0 && i < self->count; i++) {
        g_autofree char *identity = ht_file_identity(self->parts[i].path);
        if (g_hash_table_contains(known, identity))
            return ht_fail(error, HT_REFUSED,
                           "%s and %s are files of one set, which is one image already; name only "
                           "one of them, or set `axes = none` to join their own planes",
                           first, self->parts[i].path);
    }
    return true;
}

/* ---- The joined image ---- */

/* For the planner: the largest of the parts' blocks, and the dearest way to read them. */
static ht_blocking typical_blocking(const ht_joined *self, bool masks)
{
    ht_blocking typical = {.width = 1, .height = 1};
    for (int64_t i = 0; i < self->count; i++) {
        const ht_source *source = masks ? self->samples[i].mask : self->samples[i].pixels;
        if (!source)
            continue;
        const ht_blocking *own = &source->blocking;
        if (own->width * own->height > typical.width * typical.height) {
            typical.width = own->width;
            typical.height = own->height;
        }
        const int64_t *start = self->parts[i].region.start;
        typical.unaligned |= start[HT_X] % own->width || start[HT_Y] % own->height;
        typical.planar |= own->planar || self->join == HT_JOIN_BANDS;
        typical.depth = MAX(typical.depth, own->depth);
        typical.frames = MAX(typical.frames, own->frames);
        typical.bands = MAX(typical.bands, own->bands);
        typical.access = MAX(typical.access, own->access);
        typical.thread_bytes = MAX(typical.thread_bytes, own->thread_bytes);
    }
    return typical;
}

static void serve(ht_joined *self)
{
    ht_input *input = &self->input;
    self->hulls = g_new0(ht_region, ht_ceil_div(self->count, HT_PARTS_IN_A_HULL));
    g_ptr_array_add(self->memory, self->hulls);
    for (int64_t i = 0; i < self->count; i++) {
        ht_region *hull = &self->hulls[i / HT_PARTS_IN_A_HULL];
        *hull = ht_region_hull(hull, &self->parts[i].region);
    }
    ht_region whole = ht_region_of(&input->image);
    input->pixels = (ht_source){whole, input->image.type, typical_blocking(self, false),
                                .state = self, .assemble = ht_joined_assemble};
    bool hides = self->has_gaps;
    for (int64_t i = 0; i < self->count; i++)
        hides |= self->samples[i].mask != NULL;
    whole.end[HT_BAND] = 1;
    self->mask = (ht_source){whole, HT_UINT8, typical_blocking(self, true), .state = self,
                             .assemble = ht_joined_assemble_mask};
    for (int64_t i = 0; i < self->count; i++)
        if (self->samples[i].pixels->expect)
            input->pixels.expect = self->mask.expect = ht_joined_expect;
    input->mask = hides && !self->blank_is_invalid ? &self->mask : NULL;
    input->image.may_be_invalid |= hides || input->image.has_nodata;
    input->image.loose_page = false;
    input->full_width = input->full_height = 0;
    input->parts = self->parts;
    input->part_count = self->count;
    if (self->join == HT_JOIN_BANDS)
        input->labels = (const ht_band_label *)self->labels->data;
}

/* ---- The table ---- */

static void close_reader(ht_reader *reader)
{
    ht_joined *self = (ht_joined *)reader;
    ht_members_free(self->members);
    g_ptr_array_unref(self->memory);
    g_array_unref(self->labels);
    g_clear_pointer(&self->patches, g_array_unref);
    g_free(self->parts);
    g_free(self->samples);
    g_free(self);
}

static ht_joined *new_reader(const ht_file_set *files, const ht_source_options *options)
{
    ht_joined *self = g_new(ht_joined, 1);
    *self = (ht_joined){.base = {&join_format, 1},
                        .join = options->join,
                        .as_given = *options,
                        .members = ht_members_new(),
                        .memory = g_ptr_array_new_with_free_func(g_free),
                        .count = files->count,
                        .parts = g_new(ht_part, files->count),
                        .samples = g_new0(ht_part_samples, files->count),
                        .labels = g_array_new(FALSE, FALSE, sizeof(ht_band_label))};
    self->as_given.join = HT_JOIN_NONE;
    /* It is the joined image that is resampled, and not each part. */
    if (ht_source_is_warped(options))
        ht_joined_use_patches(self);
    self->as_given.crs = NULL;
    self->as_given.resolution[0] = self->as_given.resolution[1] = 0;
    self->as_given.like_source = false;
    self->as_stack = self->as_given;
    if (options->axes == HT_PAGES_AUTO && (self->join == HT_JOIN_Z || self->join == HT_JOIN_T)) {
        self->as_stack.axes = self->join == HT_JOIN_Z ? HT_PAGES_Z : HT_PAGES_T;
        g_strlcpy(self->as_stack.order, self->join == HT_JOIN_Z ? "Z" : "T", sizeof options->order);
    }
    for (int64_t i = 0; i < files->count; i++)
        self->parts[i] = (ht_part){.path = keep_text(self, files->paths[i]), .given = i};
    return self;
}

/* A set is not paired with the main input's planes. */
static ht_reader *open_reader(const ht_location *location, const ht_source_options *options,
                              const ht_reader *main G_GNUC_UNUSED, GError **error)
{
    const ht_file_set *files = location->object;
    ht_joined *self = new_reader(files, options);
    g_autoptr(ht_reader) reader = &self->base;
    if (!ht_joined_order(self, options->skip_missing, error) || !check_not_one_set(self, error))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GPtrArray) headers = ht_remote_start_all(files->paths, files->count);
    for (int64_t i = 0; i < self->count; i++)
        if (!add_part(self, i, error))
            return NULL;
    if (!ht_joined_frame(self, error))
        return NULL;
    ht_joined_choose_values(self);
    serve(self);
    return g_steal_pointer(&reader);
}

static const ht_input *image_at(const ht_reader *reader, int64_t index G_GNUC_UNUSED)
{
    return &((const ht_joined *)reader)->input;
}

static void identify(const ht_reader *reader, GArray *key)
{
    ht_members_identify(((const ht_joined *)reader)->members, key);
}

static bool unchanged(const ht_reader *reader, GError **error)
{
    return ht_members_unchanged(((const ht_joined *)reader)->members, error);
}

static const ht_format join_format = {.open = open_reader,
                                      .image = image_at,
                                      .identify = identify,
                                      .unchanged = unchanged,
                                      .close = close_reader};

const GArray *ht_join_patches(const ht_reader *reader)
{
    return reader->format == &join_format ? ((const ht_joined *)reader)->patches : NULL;
}

ht_location ht_join_location(const ht_file_set *files)
{
    return (ht_location){&join_format, files->paths[0], files};
}
