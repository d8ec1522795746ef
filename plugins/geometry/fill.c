/* What takes the place of pixels that lie outside the input. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "geometry.h"

#define SEPARATORS ", \t\n"

/* Stores up to `room` values, with NaN for nodata. Returns how many there are, or 0 if one is bad.
 */
static int parse_values(const char *text, locale_t plain, double *values, int room)
{
    int count = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        char *end;
        double value = strtod_l(text, &end, plain);
        if (length == strlen("nodata") && !strncasecmp(text, "nodata", length))
            value = NAN;
        else if (end != text + length || isinf(value))
            return 0;
        if (count < room)
            values[count] = value;
        count++;
        text += length;
    }
    return count;
}

const double *ht_read_fill(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    const ht_arg *fill = step->arg(step, "fill");
    const char *text = fill->given ? fill->text : input->has_nodata ? "nodata" : "0";
    double *values = step->allocate(step, input->bands, sizeof *values);
    locale_t plain = values ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return NULL;
    int count = parse_values(text, plain, values, input->bands);
    freelocale(plain);
    if (count != 1 && count != input->bands) {
        step->refuse(step, "fill",
                     "fill is `%s`; give one number (with a decimal point, not a comma), one for "
                     "each band (there are %d), or nodata",
                     text, input->bands);
        return NULL;
    }
    for (int band = 0; band < input->bands; band++) {
        double value = values[band % count];
        values[band] = input->has_nodata && value == input->nodata ? NAN : value;
    }
    return values;
}

/* Only the types that are narrower than those of work are worth knowing about. */
static bool type_holds(ht_type type, double value)
{
    static const double ranges[][2] = {[HT_UINT8] = {0, UINT8_MAX},
                                       [HT_INT8] = {INT8_MIN, INT8_MAX},
                                       [HT_UINT16] = {0, UINT16_MAX},
                                       [HT_INT16] = {INT16_MIN, INT16_MAX}};
    return type <= HT_INT16 && value == rint(value) && value >= ranges[type][0] &&
           value <= ranges[type][1];
}

ht_image *ht_fill_outside(ht_step *step, const ht_image *image, const ht_grid *grid,
                          const double *values)
{
    const ht_image *input = step->inputs[0];

    const int32_t limits[] = {(int32_t)input->width, (int32_t)input->height};
    ht_pass pass = {.name = "fill",
                    .source = ht_affine_source,
                    .policy = HT_OWN,
                    .flags = HT_LANES,
                    .inputs = {image},
                    .tables = {[2] = {"limits", HT_INT32, 2, limits},
                               [3] = {"values", HT_FLOAT64, input->bands, values}},
                    .holds = image->holds <= HT_INT16 ? image->holds : 0};
    for (int band = 0; band < input->bands; band++)
        if (isnan(values[band]))
            pass.flags |= HT_MAKES_INVALID;
        else if (!type_holds(image->holds, values[band]))
            pass.holds = 0;
    ht_image *result = ht_add_positions(step, grid, &pass) ? step->pass(step, &pass) : NULL;
    if (result)
        result->categorical = image->categorical;
    return result;
}
