/* Finding the planes of OME-XML's images among a file's pages. */
#include <math.h>
#include <string.h>

#include "tiff/stack.h"

enum { C, Z, T, AXES };

typedef struct plane {
    int64_t at[AXES], page;
} plane;

typedef struct parser {
    const char *uuid, *file_name; /* of this file */
    bool one_file;                /* the description names no two files, so the one is this */
    int64_t pages;
    int samples;       /* of the first page */
    int64_t next_page; /* for an image that does not say where it starts */
    int64_t allowance; /* of planes, since images may claim the same pages */
} parser;

typedef struct shape {
    int64_t size[AXES];
    int order[AXES]; /* fastest first */
} shape;

static const xmlNode *child_named(const xmlNode *first, const char *name)
{
    while (first && !ht_tiff_is_element(first, name))
        first = first->next;
    return first;
}

#define FOR_EACH(node, parent, name)                                                               \
    for (const xmlNode *(node) = child_named((parent)->children, name); (node);                    \
         (node) = child_named((node)->next, name))

static int64_t integer(const xmlNode *node, const char *name, int64_t otherwise)
{
    const char *text = node ? ht_tiff_attribute(node, name) : NULL;
    int64_t value = text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
    return CLAMP(value, -1, INT32_MAX);
}

static bool names_one_file(const xmlNode *root)
{
    const char *seen = NULL;
    FOR_EACH(image, root, "Image")
    FOR_EACH(pixels, image, "Pixels")
    FOR_EACH(data, pixels, "TiffData")
    FOR_EACH(uuid, data, "UUID")
    {
        if (seen && strcmp(seen, ht_tiff_element_text(uuid)) != 0)
            return false;
        seen = ht_tiff_element_text(uuid);
    }
    return true;
}

static bool is_here(const parser *parser, const xmlNode *data)
{
    const xmlNode *uuid = child_named(data->children, "UUID");
    if (!uuid || parser->one_file)
        return true;
    return parser->uuid ? strcmp(parser->uuid, ht_tiff_element_text(uuid)) == 0
                        : g_strcmp0(parser->file_name, ht_tiff_attribute(uuid, "FileName")) == 0;
}

static bool read_shape(const parser *parser, const xmlNode *pixels, shape *shape, char order[4])
{
    static const char letters[] = "CZT";
    const char *text = ht_tiff_attribute(pixels, "DimensionOrder");
    text = text ? text : "XYCZT";
    if (strlen(text) != 5)
        return false;
    for (int axis = 0; axis < AXES; axis++) {
        const char *found = strchr(text + 2, letters[axis]);
        if (!found)
            return false;
        shape->order[found - text - 2] = axis;
    }
    memcpy(order, text + 2, 4);
    int64_t samples =
        integer(child_named(pixels->children, "Channel"), "SamplesPerPixel", parser->samples);
    shape->size[C] = MAX(integer(pixels, "SizeC", 1) / MAX(samples, 1), 1);
    shape->size[Z] = integer(pixels, "SizeZ", 1);
    shape->size[T] = integer(pixels, "SizeT", 1);
    return shape->size[Z] > 0 && shape->size[T] > 0;
}

static bool advance(const shape *shape, plane *plane)
{
    plane->page++;
    for (int i = 0; i < AXES; i++) {
        int axis = shape->order[i];
        if (++plane->at[axis] < shape->size[axis])
            return true;
        plane->at[axis] = 0;
    }
    return false;
}

/* Adds the run of planes that a TiffData element stands for; with none, all of the image's. */
static void add_run(parser *parser, const shape *shape, const xmlNode *data, GArray *planes)
{
    plane plane = {
        {integer(data, "FirstC", 0), integer(data, "FirstZ", 0), integer(data, "FirstT", 0)},
        integer(data, "IFD", parser->next_page)};
    int64_t count = data && ht_tiff_attribute(data, "IFD") ? 1 : parser->pages;
    count = integer(data, "PlaneCount", integer(data, "NumPlanes", count));
    for (int axis = 0; axis < AXES; axis++)
        if (plane.at[axis] < 0 || plane.at[axis] >= shape->size[axis])
            return;
    while (count-- > 0 && plane.page >= 0 && plane.page < parser->pages &&
           parser->allowance-- > 0) {
        g_array_append_val(planes, plane);
        parser->next_page = plane.page + 1;
        if (!advance(shape, &plane))
            return;
    }
}

/* The planes that are here must fill a box, as when a set has one file for each channel or time. */
static bool arrange(const GArray *planes, ht_tiff_stack *stack)
{
    const plane *all = (const plane *)planes->data;
    int64_t low[AXES], size[AXES], count = 1;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t high = low[axis] = all[0].at[axis];
        for (guint i = 1; i < planes->len; i++) {
            low[axis] = MIN(low[axis], all[i].at[axis]);
            high = MAX(high, all[i].at[axis]);
        }
        size[axis] = high - low[axis] + 1;
        count *= size[axis];
        if (count > planes->len)
            return false;
    }
    stack->channels = size[C];
    stack->depth = size[Z];
    stack->frames = size[T];
    stack->first_channel = low[C];
    stack->pages = g_new(int64_t, count);
    for (int64_t i = 0; i < count; i++)
        stack->pages[i] = -1;
    for (guint i = 0; i < planes->len; i++) {
        const int64_t *at = all[i].at;
        stack->pages[((at[T] - low[T]) * size[Z] + at[Z] - low[Z]) * size[C] + at[C] - low[C]] =
            all[i].page;
    }
    for (int64_t i = 0; i < count; i++)
        if (stack->pages[i] < 0)
            return false;
    return true;
}

static void read_spacing(const xmlNode *pixels, ht_tiff_stack *stack)
{
    static const char *const names[] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ",
                                        "TimeIncrement"};
    for (int axis = 0; axis < 4; axis++) {
        const char *text = ht_tiff_attribute(pixels, names[axis]);
        double step = text ? g_ascii_strtod(text, NULL) : 0;
        if (!isfinite(step) || step <= 0)
            continue;
        g_autofree char *unit_name = g_strconcat(names[axis], "Unit", NULL);
        const char *unit = ht_tiff_attribute(pixels, unit_name);
        stack->spacing[axis] = step;
        stack->units[axis] = g_strdup(unit ? unit : axis < 3 ? "µm" : "s");
    }
}

/* Adds the image's stack, unless all of it is in other files. */
static bool add_image(parser *parser, const xmlNode *pixels, int64_t series, GArray *stacks)
{
    ht_tiff_stack stack = {.series = series};
    shape shape;
    if (!read_shape(parser, pixels, &shape, stack.order))
        return false;
    g_autoptr(GArray) planes = g_array_new(false, false, sizeof(plane));
    if (!child_named(pixels->children, "TiffData"))
        add_run(parser, &shape, NULL, planes);
    FOR_EACH(data, pixels, "TiffData")
    if (is_here(parser, data))
        add_run(parser, &shape, data, planes);
    if (planes->len == 0)
        return true;
    read_spacing(pixels, &stack);
    bool complete = arrange(planes, &stack);
    g_array_append_val(stacks, stack);
    return complete;
}

static GArray *find_stacks(const xmlNode *root, const char *file_name, int64_t pages, int samples)
{
    parser parser = {.uuid = ht_tiff_attribute(root, "UUID"),
                     .file_name = file_name,
                     .one_file = names_one_file(root),
                     .pages = pages,
                     .samples = samples,
                     .allowance = 2 * pages};
    g_autoptr(GArray) stacks = ht_tiff_stacks_new();
    int64_t series = 0;
    FOR_EACH(image, root, "Image")
    {
        const xmlNode *pixels = child_named(image->children, "Pixels");
        if (pixels && !add_image(&parser, pixels, series, stacks))
            return NULL;
        series++;
    }
    return stacks->len > 0 && parser.allowance >= 0 ? g_steal_pointer(&stacks) : NULL;
}

GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples)
{
    xmlDoc *document = strstr(description, "OME") ? ht_tiff_parse_xml(description) : NULL;
    if (!document)
        return NULL;
    const xmlNode *root = xmlDocGetRootElement(document);
    GArray *stacks =
        ht_tiff_is_element(root, "OME") ? find_stacks(root, file_name, pages, samples) : NULL;
    xmlFreeDoc(document);
    return stacks;
}
