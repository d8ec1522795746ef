/* What the terrain filters know of their input: its heights, and its size on the ground. */
#include "terrain.h"

/* Keeps a row of pixels on the pole from having no width. */
#define LEAST_SHRINKAGE 1e-9

bool ht_check_heights(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    if (input->bands != 1) {
        step->refuse(step, NULL,
                     "it needs one band of heights, and %s has %d; choose one first, as with "
                     "`bands select=1`",
                     step->input_names[0], input->bands);
        return false;
    }
    return true;
}

bool ht_find_spacing(ht_step *step, ht_spacing *spacing)
{
    const ht_image *input = step->inputs[0];
    const double *ground = input->ground;
    double unit = input->unit_degrees ? input->unit_metres : 1;
    *spacing = input->georeferenced ? (ht_spacing){{ground[1] * unit, ground[2] * unit},
                                                   {ground[4] * unit, ground[5] * unit}}
                                    : (ht_spacing){{1, 0}, {0, -1}};
    if (isnormal(spacing->east[0] * spacing->north[1] - spacing->east[1] * spacing->north[0]))
        return true;
    step->refuse(step, NULL, "the georeferencing of %s gives its pixels no area; correct it",
                 step->input_names[0]);
    return false;
}

/* The cosines of `count` angles, and then their sines. */
static ht_table angles(ht_step *step, const char *name, int64_t count, double start, double pace)
{
    double *table = step->allocate(step, 2 * count, sizeof *table);
    for (int64_t i = 0; i < count && table; i++) {
        double angle = (start + ((double)i + 0.5) * pace) * HT_DEGREE, cosine = cos(angle);
        table[i] = fabs(cosine) < LEAST_SHRINKAGE ? LEAST_SHRINKAGE : cosine;
        table[count + i] = sin(angle);
    }
    return (ht_table){name, HT_FLOAT64, 2 * count, table};
}

bool ht_add_latitudes(ht_step *step, ht_pass *pass)
{
    const ht_image *input = step->inputs[0];
    const double *ground = input->ground;
    double unit = input->unit_degrees;
    int axes = !input->georeferenced || !unit ? 0 : ground[4] == 0 ? 1 : 2;
    pass->defines[0] = (ht_named){"LATITUDE_AXES", axes};
    ht_table *unused = pass->tables;
    while (unused->name)
        unused++;
    if (axes > 0)
        unused[0] = angles(step, "row_angles", input->height, ground[3] * unit, ground[5] * unit);
    if (axes > 1)
        unused[1] = angles(step, "column_angles", input->width, 0, ground[4] * unit);
    return !axes || unused[axes - 1].data;
}
