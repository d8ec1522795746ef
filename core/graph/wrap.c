/* An image wraps where the user says so, and along x if its grid goes round the globe. */
#include "graph/wrap.h"

#include <math.h>

/* In pixels, since files round the size of a pixel. */
#define TURN_TOLERANCE 0.05

/* The columns in one turn of the globe, or 0 unless that is a whole number and the grid has them.
 */
static int64_t columns_in_a_turn(const ht_image *image)
{
    const double *ground = image->ground;
    if (!image->georeferenced || image->ground_turn <= 0 || ground[2] != 0 || ground[4] != 0)
        return 0;
    double columns = image->ground_turn / fabs(ground[1]), whole = rint(columns);
    bool closes = fabs(columns - whole) <= TURN_TOLERANCE && whole <= (double)image->width;
    return closes ? (int64_t)whole : 0;
}

int64_t ht_period(const ht_image *image, ht_axis axis)
{
    int64_t turn = axis == HT_X ? columns_in_a_turn(image) : 0;
    return turn ? turn : ht_region_of(image).end[axis];
}

unsigned ht_step_wraps(const ht_image *image, ht_border chosen)
{
    if (chosen)
        return chosen == HT_BORDER_WRAP ? HT_ALL_AXES : 0;
    return columns_in_a_turn(image) ? 1 << HT_X : 0;
}

/* A window's own rule is for an edge, and an axis that wraps has none. A resample pass keeps its
 * own, since a crop or a rotation shows the image once. */
unsigned ht_pass_wraps(const ht_pass *pass, ht_border chosen)
{
    if (pass->border == HT_BORDER_WRAP)
        return HT_ALL_AXES;
    if (pass->kind == HT_RESAMPLE && (chosen || pass->border != HT_BORDER_REFLECT))
        return 0;
    return ht_step_wraps(pass->inputs[0], chosen);
}
