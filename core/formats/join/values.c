/* Files of one survey often differ a little: one sheet is int16 among floats, or marks its holes
 * with another value. The joined image takes a type that holds them all and one nodata value, and
 * the parts that differ from those are converted as they are read. */
#include <math.h>
#include <string.h>

#include "base/holes.h"
#include "formats/join/joined.h"

static const ht_units plain_units = {.scale = 1};

static int bands_of(const ht_joined *self, int64_t index)
{
    return (int)ht_extent(&self->parts[index].region, HT_BAND);
}

static const ht_units *units_of(const ht_part_samples *part, int64_t band)
{
    return part->units ? &part->units[band] : &plain_units;
}

/* ---- Choosing ---- */

static bool packs_alike(const ht_units *a, const ht_units *b)
{
    return a->scale == b->scale && a->offset == b->offset && a->curve_count == b->curve_count &&
           (!a->curve || !memcmp(a->curve, b->curve, a->curve_count * sizeof *a->curve));
}

/* Whether the same stored sample means different things in two parts. Keys that set the scale, or
 * ignore it, settle that. */
static bool packing_differs(const ht_joined *self)
{
    const ht_source_options *options = &self->as_given;
    if (self->join == HT_JOIN_BANDS || options->unscale == HT_NEVER || options->scale.count ||
        options->offset.count)
        return false;
    for (int64_t i = 1; i < self->count; i++)
        for (int band = 0; band < self->input.image.bands; band++)
            if (!packs_alike(units_of(&self->samples[0], band), units_of(&self->samples[i], band)))
                return true;
    return false;
}

static void choose_units(ht_joined *self)
{
    ht_image *image = &self->input.image;
    self->unpacks = packing_differs(self);
    if (!self->unpacks && self->join != HT_JOIN_BANDS)
        return;
    ht_units *units = g_new(ht_units, image->bands);
    g_ptr_array_add(self->memory, units);
    image->scaled = false;
    for (int64_t i = 0; i < (self->unpacks ? 1 : self->count); i++)
        for (int band = 0; band < bands_of(self, i); band++) {
            ht_units *own = &units[self->parts[i].region.start[HT_BAND] + band];
            *own = *units_of(&self->samples[i], band);
            *own = self->unpacks ? (ht_units){.scale = 1, .metres = own->metres} : *own;
            image->scaled |= ht_units_are_packed(own);
        }
    image->units = units;
}

static bool holds_all(const ht_joined *self, ht_type type)
{
    for (int64_t i = 0; i < self->count; i++)
        if (!ht_type_contains(type, self->samples[i].pixels->type))
            return false;
    return !self->unpacks || type >= HT_FLOAT32;
}

static void choose_type(ht_joined *self)
{
    ht_input *input = &self->input;
    ht_image *image = &input->image;
    ht_type type = HT_UINT8;
    while (type < HT_FLOAT64 && !holds_all(self, type))
        type++;
    bool alike = !self->unpacks;
    for (int64_t i = 0; i < self->count; i++) {
        alike &= self->samples[i].pixels->type == type;
        input->bits = MAX(input->bits, self->samples[i].bits);
        image->white = fmax(image->white, self->samples[i].white);
    }
    image->type = image->holds = type;
    image->may_be_invalid |= ht_facts(type)->is_float;
    if (!alike) {
        input->bits = 8 * ht_facts(type)->bytes;
        image->white = self->as_given.white ? self->as_given.white : ht_type_white(type);
    }
    image->bits = image->bits && alike ? input->bits : 0;
    if (input->bits != input->first->bits && image->colour == HT_PALETTE)
        image->colour = HT_GRAY;
}

static bool same_nodata(const ht_part_samples *part, bool has_nodata, double nodata)
{
    return part->has_nodata == has_nodata &&
           (!has_nodata || part->nodata == nodata || (isnan(part->nodata) && isnan(nodata)));
}

/* The first value that any part states. Floats take NaN if the parts disagree, since no valid
 * sample can be mistaken for that. */
static void choose_nodata(ht_joined *self)
{
    ht_image *image = &self->input.image;
    bool agree = true, hides = self->has_gaps;
    for (const ht_part_samples *part = self->samples; part < self->samples + self->count; part++) {
        agree &= same_nodata(part, self->samples->has_nodata, self->samples->nodata);
        hides |= part->mask != NULL;
        if (part->has_nodata && !image->has_nodata) {
            image->has_nodata = true;
            image->nodata = part->nodata;
        }
    }
    bool is_float = ht_facts(image->type)->is_float;
    if (is_float &&
        (image->has_nodata ? !agree || self->unpacks : hides && !self->input.nodata_pixel)) {
        image->has_nodata = true;
        image->nodata = NAN;
    }
    self->blank_is_invalid = image->has_nodata || self->input.nodata_pixel;
    self->blank = g_new0(double, image->bands);
    g_ptr_array_add(self->memory, self->blank);
    for (int band = 0; band < image->bands && self->blank_is_invalid; band++)
        if (self->input.nodata_pixel || band != image->alpha)
            self->blank[band] =
                self->input.nodata_pixel ? self->input.nodata_pixel[band] : image->nodata;
}

void ht_joined_choose_values(ht_joined *self)
{
    choose_units(self);
    choose_type(self);
    choose_nodata(self);
    const ht_image *image = &self->input.image;
    for (ht_part_samples *part = self->samples; part < self->samples + self->count; part++)
        part->converts = self->unpacks || part->pixels->type != image->type ||
                         !same_nodata(part, image->has_nodata, image->nodata) ||
                         (part->mask && self->blank_is_invalid);
}

/* ---- Converting ---- */

/* A row of one band of a part. */
typedef struct row {
    char *to;
    const char *from;
    const uint8_t *mask; /* or NULL */
    int64_t band;        /* in the joined image */
} row;

/* This is the usual conversion, that of float32 sheets with a gap between them, so it is quick. */
static void mark_floats(const ht_hole_rule *invalid, const ht_view *to, const ht_view *from, row at)
{
    for (int64_t x = 0; x < ht_extent(&to->region, HT_X); x++) {
        float sample = *(const float *)(at.from + x * from->stride[HT_X]);
        *(float *)(at.to + x * to->stride[HT_X]) = ht_is_hole(invalid, sample) ? NAN : sample;
    }
}

static bool convert_row(const ht_joined *self, int64_t index, const ht_hole_rule *invalid,
                        const ht_view *to, const ht_view *from, row at, GError **error)
{
    const ht_image *image = &self->input.image;
    const ht_units *units = units_of(&self->samples[index], self->unpacks ? at.band : 0);
    /* A nodata value does not apply to alpha, unless it is the value of transparency. */
    bool is_spared = at.band == image->alpha;
    for (int64_t x = 0; x < ht_extent(&to->region, HT_X); x++) {
        double sample = ht_sample_get(from->type, at.from + x * from->stride[HT_X]);
        if ((at.mask && !at.mask[x]) || (!is_spared && ht_is_hole(invalid, sample)))
            sample = self->blank_is_invalid ? self->blank[at.band] : sample;
        else if (self->unpacks)
            sample = ht_units_value(units, sample);
        else if (image->has_nodata && sample == image->nodata && !is_spared)
            return ht_fail(
                error, HT_FAILED,
                "%s has valid samples of %g, which other files of the set use for nodata; "
                "set `nodata` to that value or to none, for all of them",
                self->parts[index].path, sample);
        ht_sample_set(to->type, at.to + x * to->stride[HT_X], sample);
    }
    return true;
}

bool ht_joined_convert(const ht_joined *self, int64_t index, const ht_view *to, const ht_view *from,
                       const ht_view *hidden, GError **error)
{
    const ht_part_samples *part = &self->samples[index];
    const ht_hole_rule invalid =
        ht_hole_rule_of(from->type, part->has_nodata, part->nodata, self->as_given.nodata_choice);
    bool only_marks =
        from->type == HT_FLOAT32 && to->type == HT_FLOAT32 && !hidden && !self->unpacks;
    int64_t at[HT_AXES];
    memcpy(at, to->region.start, sizeof at);
    do {
        row own = {ht_view_at(to, at), ht_view_at(from, at), .band = at[HT_BAND]};
        if (hidden)
            own.mask = (const uint8_t *)ht_view_at(
                hidden, (int64_t[]){at[HT_X], at[HT_Y], at[HT_Z], at[HT_T], 0});
        if (only_marks && isnan(self->blank[own.band]))
            mark_floats(&invalid, to, from, own);
        else if (!convert_row(self, index, &invalid, to, from, own, error))
            return false;
    } while (ht_next_row(at, &to->region, true));
    return true;
}
