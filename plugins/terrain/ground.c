/* What the terrain filters know of their input: its heights, and its size on the ground. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "terrain.h"

/* Keeps a row of pixels on the pole from having no width. */
#define LEAST_SHRINKAGE 1e-9
/* A grid whose lengths are all within this fraction of the ground's is taken as it is. */
#define TRUE_ENOUGH 0.01
/* UTM is true enough up to this many metres from its central meridian. */
#define UTM_REACH 900e3
/* In metres. A smaller stated pixel is a microscope's, whose heights are in no known unit. */
#define LEAST_GROUND_PIXEL 0.01
#define UTM_FALSE_EASTING 500e3

enum { MEASURE_AUTO, MEASURE_GROUND, MEASURE_GRID };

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

/* ---- Projections ---- */

/* The module lies in a folder beside this plugin. It stays open, with the system that it knows. */
static ht_locate_function *open_projections(ht_step *step)
{
    Dl_info plugin;
    char path[4096] = "";
    const char *slash = dladdr(&ht_slope_filter, &plugin) ? strrchr(plugin.dli_fname, '/') : NULL;
    if (slash)
        snprintf(path, sizeof path, "%.*s/terrain/projection.so", (int)(slash - plugin.dli_fname),
                 plugin.dli_fname);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ht_locate_function *locate = module ? (ht_locate_function *)dlsym(module, "ht_locate") : NULL;
    if (!locate)
        step->refuse(step, NULL,
                     "the module for map projections does not load (%s); install halotile again",
                     dlerror());
    return locate;
}

/* Whether the image is known without PROJ to be true enough. */
static bool lies_in_utm_zone(const ht_image *image)
{
    const double *g = image->ground;
    double across = g[1] * (double)image->width, down = g[2] * (double)image->height;
    double centre = (g[0] + (across + down) / 2) * image->unit_metres;
    double reach = (fabs(across) + fabs(down)) / 2 * image->unit_metres;
    return image->system.utm && fabs(centre - UTM_FALSE_EASTING) + reach < UTM_REACH;
}

/* Asks PROJ for the units, and lays a mesh if the grid will not do for the ground. */
static bool follow_projection(ht_step *step, bool needs_north, ht_ground *ground)
{
    const ht_image *input = step->inputs[0];
    int measure = (int)step->arg(step, "measure")->number;
    bool takes_grid =
        measure == MEASURE_GRID || (measure == MEASURE_AUTO && lies_in_utm_zone(input));
    if (takes_grid && (ground->unit_metres || !ground->height_metres))
        return true;
    ht_locate_function *locate = open_projections(step);
    if (!locate)
        return false;
    ht_projection projection = locate(&input->system, 0, NULL);
    if (projection.unit_metres > 0)
        ground->unit_metres = projection.unit_metres;
    if (!ground->height_metres)
        ground->height_metres = projection.height_metres;
    if (takes_grid || projection.state == HT_PROJECTION_NONE)
        return true;
    if (projection.state == HT_PROJECTION_UNKNOWN)
        return step->refuse(step, NULL,
                            "PROJ does not know the projection of %s, so its scale is unknown; "
                            "update PROJ's database, or set measure = grid",
                            step->input_names[0]);
    ht_mesh mesh;
    if (!ht_mesh_survey(step, locate, &mesh))
        return false;
    if (measure == MEASURE_AUTO && ht_mesh_distortion(&mesh, input) <= TRUE_ENOUGH &&
        !(needs_north && projection.polar))
        return true;
    ground->mesh = mesh;
    return ht_mesh_refine(step, locate, &ground->mesh);
}

/* ---- The size of a pixel ---- */

static bool take_given_size(ht_step *step, ht_ground *ground)
{
    const ht_arg *size = step->arg(step, "pixel_size"), *size_y = step->arg(step, "pixel_size_y");
    if (size_y->given && !size->given)
        return step->refuse(step, "pixel_size_y", "pixel_size_y needs pixel_size too");
    if (!size->given && step->inputs[0]->control_points)
        return step->refuse(step, NULL,
                            "%s is located only by control points or RPCs, so its pixels have no "
                            "known size; warp it to a grid, or set pixel_size",
                            step->input_names[0]);
    const ht_image *input = step->inputs[0];
    const double unit = input->units[0].metres ? input->units[0].metres : 1;
    const bool has_own =
        !size->given && input->voxel[0] >= LEAST_GROUND_PIXEL && input->voxel[1] > 0;
    double across = has_own       ? input->voxel[0] / unit
                    : size->given ? size->number / (size->dimensions ? unit : 1)
                                  : 1;
    double down = has_own         ? input->voxel[1] / unit
                  : size_y->given ? size_y->number / (size_y->dimensions ? unit : 1)
                                  : across;
    if (!isnormal(across * down))
        return step->refuse(step, "pixel_size", "the size of a pixel must be above 0");
    *ground = (ht_ground){.east = {across, 0}, .north = {0, -down}};
    return true;
}

bool ht_find_ground(ht_step *step, bool needs_north, ht_ground *ground)
{
    const ht_image *input = step->inputs[0];
    if (!ht_check_heights(step) || !take_given_size(step, ground))
        return false;
    if (!input->georeferenced || step->arg(step, "pixel_size")->given)
        return true;
    const double *g = input->ground;
    const ht_system *system = &input->system;
    bool in_degrees = input->unit_degrees != 0;
    double unit = in_degrees ? input->unit_metres : 1;
    *ground = (ht_ground){.east = {g[1] * unit, g[2] * unit},
                          .north = {g[4] * unit, g[5] * unit},
                          .unit_metres = in_degrees         ? 1
                                         : system->has_unit ? input->unit_metres
                                                            : 0,
                          .height_metres = input->units[0].metres,
                          .in_degrees = in_degrees};
    if (!isnormal(ht_pixel_area(ground)))
        return step->refuse(step, NULL,
                            "the georeferencing of %s gives its pixels no area; correct it",
                            step->input_names[0]);
    return !system->projected || follow_projection(step, needs_north, ground);
}

double ht_height_factor(ht_step *step, const ht_ground *ground)
{
    const ht_arg *z = step->arg(step, "z");
    double stated = ground->height_metres / ground->unit_metres;
    /* Files say "ft" for the US survey foot too, which is longer by two millionths. */
    if (!isnormal(stated) || fabs(stated - 1) < 1e-5)
        stated = 1;
    return (z->given ? z->number : stated) * step->arg(step, "exaggerate")->number;
}

/* ---- What the kernels are told ---- */

static void add_named(ht_named *list, ht_named named)
{
    while (list->name)
        list++;
    *list = named;
}

static bool add_table(ht_pass *pass, ht_table table)
{
    ht_table *unused = pass->tables;
    while (unused->name)
        unused++;
    *unused = table;
    return table.data;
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

static bool add_latitudes(ht_step *step, ht_pass *pass)
{
    const ht_image *input = step->inputs[0];
    const double *g = input->ground;
    double unit = input->unit_degrees;
    add_named(pass->defines, (ht_named){"LATITUDE_AXES", g[4] == 0 ? 1 : 2});
    return add_table(pass, angles(step, "row_angles", input->height, g[3] * unit, g[5] * unit)) &&
           (g[4] == 0 ||
            add_table(pass, angles(step, "column_angles", input->width, 0, g[4] * unit)));
}

static bool add_mesh(const ht_mesh *mesh, double z, ht_pass *pass)
{
    int64_t fields = sizeof(ht_mesh_node) / sizeof(double);
    add_named(pass->defines, (ht_named){"MESH_FIELDS", (double)fields});
    add_named(pass->constants, (ht_named){"cells_x", mesh->cells[0]});
    add_named(pass->constants, (ht_named){"cells_y", mesh->cells[1]});
    add_named(pass->constants, (ht_named){"per_pixel_x", mesh->per_pixel[0]});
    add_named(pass->constants, (ht_named){"per_pixel_y", mesh->per_pixel[1]});
    add_named(pass->constants, (ht_named){"height_factor", z});
    return add_table(pass,
                     (ht_table){"mesh", HT_FLOAT64, fields * ht_mesh_nodes(mesh), mesh->nodes});
}

ht_image *ht_ground_pass(ht_step *step, const ht_ground *ground, double z, ht_pass *pass)
{
    bool ready = ground->mesh.nodes ? add_mesh(&ground->mesh, z, pass)
                                    : !ground->in_degrees || add_latitudes(step, pass);
    return ready ? step->pass(step, pass) : NULL;
}
