/* What takes the place of pixels that lie outside the input. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "../common/classes.h"
#include "../common/number.h"
#include "../common/span.h"
#include "geometry.h"

#define SEPARATORS ", \t\n"

/* Stores up to `room` values, with NaN for nodata. Returns how many there are, or 0 if one is bad.
 */
static int parse_values(const char *text, double *values, int room)
{
    int count = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        const char *end = text;
        double value = NAN;
        bool nodata = length == strlen("nodata") && !strncasecmp(text, "nodata", length);
        if (!nodata && (!ht_take_number(&end, &value) || end != text + length || isinf(value)))
            return 0;
        if (count < room)
            values[count] = value;
        count++;
        text += length;
    }
    return count;
}

/* Whether 0 would pass for a measurement, as a height does, and not for the dark of a picture. A
 * microscope's images are pictures, whatever their type. */
static bool has_no_black(const ht_image *image)
{
    if (image->georeferenced || image->control_points || image->classes || image->units->metres > 0)
        return true;
    if (image->voxel[0] > 0 || image->depth * image->frames > 1 || image->units->integers_only)
        return false;
    return image->scaled || (image->colour == HT_GRAY && ht_type_span(image->type).low < 0);
}

const double *ht_read_fill(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    const ht_arg *fill = step->arg(step, "fill");
    bool marks = input->has_nodata || (input->alpha < 0 && has_no_black(input));
    const char *text = fill->given ? fill->text : marks ? "nodata" : "0";
    double *values = step->allocate(step, input->bands, sizeof *values);
    if (!values)
        return NULL;
    int count = parse_values(text, values, input->bands);
    if (count != 1 && count != input->bands) {
        step->refuse(step, "fill",
                     "fill is `%s`; give one number (with a decimal point, not a comma), one for "
                     "each band (there are %d), or nodata",
                     text, input->bands);
        return NULL;
    }
    for (int band = input->bands - 1; band >= 0; band--) {
        double value = values[band % count];
        const ht_units *units = &input->units[band];
        if (input->has_nodata && value == input->nodata)
            value = NAN;
        values[band] =
            input->stays_packed || !fill->given ? value : (value - units->offset) / units->scale;
    }
    return values;
}

ht_image *ht_fill_pass(ht_step *step, ht_pass pass, const double *values)
{
    const ht_image *image = pass.inputs[0];
    pass.policy = HT_OWN;
    pass.flags = HT_LANES;
    ht_table *table = pass.tables;
    while (table->name)
        table++;
    *table = (ht_table){"values", HT_FLOAT64, image->bands, values};
    ht_span span = ht_type_span(image->holds);
    for (int band = 0; band < image->bands; band++) {
        if (isnan(values[band])) {
            pass.flags |= HT_MAKES_INVALID;
            continue;
        }
        span = ht_span_union(span, ht_span_of(values[band]));
        if (!ht_span_fits(ht_span_of(rint(values[band])), image->type))
            pass.flags |= HT_WIDENS;
    }
    pass.holds = ht_span_holder(span);
    ht_image *result = step->pass(step, &pass);
    if (result)
        result->bits = 0;
    return ht_keep_classes(result, image);
}

ht_image *ht_fill_outside(ht_step *step, const ht_image *image, const ht_resampling *grid,
                          const double *values)
{
    const ht_image *input = step->inputs[0];
    const int32_t limits[] = {(int32_t)input->width, (int32_t)input->height};
    ht_pass pass = {.name = "fill",
                    .source = ht_affine_source,
                    .inputs = {image},
                    .tables = {[2] = {"limits", HT_INT32, 2, limits}}};
    return ht_add_positions(step, grid, &pass) ? ht_fill_pass(step, pass, values) : NULL;
}
