/* Measures pixels at the nodes of a mesh, between which the kernels interpolate. The mesh depends
 * on the image alone, so a pixel gets the same size in any tile. */
#include "mesh.h"

#include <math.h>

enum { FIRST_CELLS = 8, MOST_NODES = 70000 };

/* A node is measured between points this many metres to each side: far enough that PROJ's rounding
 * does not show, and near enough that the globe's curve does not. */
#define REACH 50
/* How far a node may be from the mean of its neighbours, as a fraction. Interpolation then errs by
 * a quarter of that, which is 0.003 degrees of slope. */
#define TOLERANCE 4e-4

/* ---- One node ---- */

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From the geocentric steps of one column and one row, and a point beside the node. */
static ht_mesh_node node_from(const double column[3], const double row[3], const double place[3])
{
    double length = sqrt(dot(column, column)), along = dot(row, column) / length;
    double u[3], v[3], normal[3];
    for (int i = 0; i < 3; i++) {
        u[i] = column[i] / length;
        v[i] = row[i] - along * u[i];
    }
    for (int i = 0; i < 3; i++)
        normal[i] = u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
    double across = copysign(sqrt(dot(v, v)), dot(normal, place));
    if (!isnormal(length) || !isnormal(across))
        return (ht_mesh_node){NAN, NAN, NAN, NAN, NAN};
    return (ht_mesh_node){length, along, across, u[2], v[2] / across};
}

static ht_mesh_node measure_node(const ht_image *image, ht_locate_function *locate, double unit,
                                 double x, double y)
{
    const double *g = image->ground;
    double pixels[2], points[4][3], steps[2][3];
    for (int i = 0; i < 4; i++) {
        int axis = i / 2;
        pixels[axis] = REACH / (unit * hypot(g[1 + axis], g[4 + axis]));
        double aside = i % 2 ? pixels[axis] : -pixels[axis];
        points[i][0] = g[0] + x * g[1] + y * g[2] + aside * g[1 + axis];
        points[i][1] = g[3] + x * g[4] + y * g[5] + aside * g[4 + axis];
    }
    locate(&image->system, 4, points);
    for (ptrdiff_t axis = 0; axis < 2; axis++)
        for (int i = 0; i < 3; i++)
            steps[axis][i] =
                (points[2 * axis + 1][i] - points[2 * axis][i]) / (2 * pixels[axis] * unit);
    return node_from(steps[0], steps[1], points[0]);
}

static bool is_on_globe(const ht_mesh_node *node)
{
    return !isnan(node->column_u);
}

/* ---- The mesh ---- */

/* With this many cells along an axis, each pixel has a node. */
static int most_cells(const ht_image *image, int axis)
{
    int64_t pixels = axis ? image->height : image->width;
    return pixels > 1 ? (int)(pixels - 1) : 1;
}

static bool lay(ht_step *step, ht_locate_function *locate, const int cells[2], ht_mesh *mesh)
{
    const ht_image *image = step->inputs[0];
    double unit = locate(&image->system, 0, NULL).unit_metres;
    for (int axis = 0; axis < 2; axis++) {
        int most = most_cells(image, axis);
        mesh->cells[axis] = cells[axis] < most ? cells[axis] : most;
        mesh->per_pixel[axis] = (double)mesh->cells[axis] / most;
    }
    ht_mesh_node *node = mesh->nodes = step->allocate(step, ht_mesh_nodes(mesh), sizeof *node);
    for (int row = 0; node && row <= mesh->cells[1]; row++)
        for (int column = 0; column <= mesh->cells[0]; column++)
            *node++ = measure_node(image, locate, unit, 0.5 + column / mesh->per_pixel[0],
                                   0.5 + row / mesh->per_pixel[1]);
    return mesh->nodes;
}

bool ht_mesh_survey(ht_step *step, ht_locate_function *locate, ht_mesh *mesh)
{
    if (!lay(step, locate, (int[]){FIRST_CELLS, FIRST_CELLS}, mesh))
        return false;
    for (int i = 0; i < ht_mesh_nodes(mesh); i++)
        if (is_on_globe(&mesh->nodes[i]))
            return true;
    return step->refuse(step, NULL,
                        "the georeferencing of %s puts it off the globe; correct it, or set "
                        "measure = grid",
                        step->input_names[0]);
}

double ht_mesh_distortion(const ht_mesh *mesh, const ht_image *image)
{
    const double *g = image->ground;
    double area = g[1] * g[5] - g[2] * g[4], worst = 0;
    for (const ht_mesh_node *node = mesh->nodes; node < mesh->nodes + ht_mesh_nodes(mesh); node++) {
        /* The matrix from the grid to the ground, and its two singular values. */
        double a = (node->column_u * g[5] - node->row_u * g[4]) / area;
        double b = (node->row_u * g[1] - node->column_u * g[2]) / area;
        double c = -node->row_v * g[4] / area, d = node->row_v * g[1] / area;
        double turning = hypot(a + d, c - b) / 2, mirroring = hypot(a - d, c + b) / 2;
        worst = fmax(worst, fmax(turning + mirroring - 1, 1 - fabs(turning - mirroring)));
    }
    return worst;
}

/* Whether the vector (u, v) of the middle one of three nodes is near the mean of the others'. */
#define IS_EVEN(u, v)                                                                              \
    (hypot(before->u + after->u - 2 * node->u, before->v + after->v - 2 * node->v) <=              \
     TOLERANCE * (hypot(before->u, before->v) + hypot(after->u, after->v)))

static bool lies_between(const ht_mesh_node *before, const ht_mesh_node *node,
                         const ht_mesh_node *after)
{
    if (!is_on_globe(before) && !is_on_globe(node) && !is_on_globe(after))
        return true;
    return IS_EVEN(column_u, column_u) && IS_EVEN(row_u, row_v) && IS_EVEN(north_u, north_v);
}

static bool is_fine_along(const ht_mesh *mesh, int axis)
{
    int columns = mesh->cells[0] + 1, stride = axis ? columns : 1;
    for (int i = 0; i < ht_mesh_nodes(mesh); i++) {
        const ht_mesh_node *node = &mesh->nodes[i];
        int at = axis ? i / columns : i % columns;
        if (at > 0 && at < mesh->cells[axis] && !lies_between(node - stride, node, node + stride))
            return false;
    }
    return true;
}

/* Gives each node that is off the globe the value of one that is on it, first along its row and
 * then along its column, so that pixels at the rim of a world map have four to draw on. */
static void fill_off_globe(ht_mesh *mesh)
{
    int columns = mesh->cells[0] + 1, count = ht_mesh_nodes(mesh);
    for (int sweep = 0; sweep < 4; sweep++) {
        int axis = sweep / 2, back = sweep % 2, stride = (axis ? columns : 1) * (back ? -1 : 1);
        for (int k = 0; k < count; k++) {
            int i = back ? count - 1 - k : k;
            bool is_first = (axis ? k / columns : k % columns) == 0;
            if (!is_first && !is_on_globe(&mesh->nodes[i]))
                mesh->nodes[i] = mesh->nodes[i - stride];
        }
    }
}

bool ht_mesh_refine(ht_step *step, ht_locate_function *locate, ht_mesh *mesh)
{
    for (;;) {
        ht_mesh finer = *mesh;
        for (int axis = 0; axis < 2; axis++)
            if (mesh->cells[axis] < most_cells(step->inputs[0], axis) && !is_fine_along(mesh, axis))
                finer.cells[axis] *= 2;
        if (ht_mesh_nodes(&finer) == ht_mesh_nodes(mesh) || ht_mesh_nodes(&finer) > MOST_NODES)
            break;
        if (!lay(step, locate, finer.cells, mesh))
            return false;
    }
    fill_off_globe(mesh);
    return true;
}
