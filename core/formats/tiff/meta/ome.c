/* Finding the planes of OME-XML's images among a file's pages. */
#include <math.h>
#include <string.h>

#include "formats/tiff/meta/descriptions.h"

enum { C, Z, T, AXES };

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

static bool names_one_file(const xmlNode *root)
{
    const char *seen = NULL;
    HT_FOR_EACH_CHILD(image, root, "Image")
    HT_FOR_EACH_CHILD(pixels, image, "Pixels")
    HT_FOR_EACH_CHILD(data, pixels, "TiffData")
    HT_FOR_EACH_CHILD(uuid, data, "UUID")
    {
        if (seen && strcmp(seen, ht_xml_text(uuid)) != 0)
            return false;
        seen = ht_xml_text(uuid);
    }
    return true;
}

static bool is_here(const parser *parser, const xmlNode *data)
{
    const xmlNode *uuid = ht_xml_child(data->children, "UUID");
    if (!uuid || parser->one_file)
        return true;
    return parser->uuid ? strcmp(parser->uuid, ht_xml_text(uuid)) == 0
                        : g_strcmp0(parser->file_name, ht_xml_attribute(uuid, "FileName")) == 0;
}

static bool read_shape(const parser *parser, const xmlNode *pixels, shape *shape, char order[4])
{
    static const char letters[] = "CZT";
    const char *text = ht_xml_attribute(pixels, "DimensionOrder");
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
    int64_t samples = ht_xml_integer(ht_xml_child(pixels->children, "Channel"), "SamplesPerPixel",
                                     parser->samples);
    shape->size[C] = MAX(ht_xml_integer(pixels, "SizeC", 1) / MAX(samples, 1), 1);
    shape->size[Z] = ht_xml_integer(pixels, "SizeZ", 1);
    shape->size[T] = ht_xml_integer(pixels, "SizeT", 1);
    return shape->size[Z] > 0 && shape->size[T] > 0;
}

static bool advance(const shape *shape, ht_tiff_plane *plane)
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

/* Adds the run of planes that a TiffData element stands for. If `data` is NULL, it adds all of the
 * image's. */
static void add_run(parser *parser, const shape *shape, const xmlNode *data, GArray *planes)
{
    ht_tiff_plane plane = {{ht_xml_integer(data, "FirstC", 0), ht_xml_integer(data, "FirstZ", 0),
                            ht_xml_integer(data, "FirstT", 0)},
                           ht_xml_integer(data, "IFD", parser->next_page)};
    int64_t count = data && ht_xml_attribute(data, "IFD") ? 1 : parser->pages;
    count = ht_xml_integer(data, "PlaneCount", ht_xml_integer(data, "NumPlanes", count));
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

static void read_spacing(const xmlNode *pixels, ht_tiff_stack *stack)
{
    static const char *const names[] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ",
                                        "TimeIncrement"};
    for (int axis = 0; axis < 4; axis++) {
        const char *text = ht_xml_attribute(pixels, names[axis]);
        double step = text ? g_ascii_strtod(text, NULL) : 0;
        if (!isfinite(step) || step <= 0)
            continue;
        g_autofree char *unit_name = g_strconcat(names[axis], "Unit", NULL);
        const char *unit = ht_xml_attribute(pixels, unit_name);
        stack->spacing[axis] = step;
        stack->units[axis] = g_strdup(unit ? unit : axis < 3 ? "µm" : "s");
    }
}

/* A colour is red, green, blue and alpha in one signed number. */
static void read_channels(const xmlNode *pixels, ht_tiff_stack *stack)
{
    stack->labels = g_new0(ht_band_label, stack->channels);
    int64_t index = -stack->first_channel;
    HT_FOR_EACH_CHILD(channel, pixels, "Channel")
    {
        if (index >= 0 && index < stack->channels) {
            const char *name = ht_xml_get(channel, "Name"), *colour = ht_xml_get(channel, "Color");
            uint32_t packed = (uint32_t)g_ascii_strtoll(colour, NULL, 10);
            stack->labels[index] =
                (ht_band_label){.name = *name ? g_strdup(name) : NULL,
                                .has_colour = *colour != '\0',
                                .colour = {packed >> 24, packed >> 16, packed >> 8}};
        }
        index++;
    }
}

/* Many converters give no TimeIncrement, but the time of each plane. */
static double mean_frame_seconds(const xmlNode *pixels)
{
    double start = NAN, end = NAN, last = 0;
    HT_FOR_EACH_CHILD(plane, pixels, "Plane")
    {
        double frame = (double)ht_xml_integer(plane, "TheT", 0);
        if (ht_xml_integer(plane, "TheZ", 0) != 0 || ht_xml_integer(plane, "TheC", 0) != 0)
            continue;
        const char *unit = ht_xml_attribute(plane, "DeltaTUnit");
        double seconds =
            ht_xml_number(plane, "DeltaT", NAN) * ht_tiff_unit_seconds(unit ? unit : "s");
        start = frame == 0 ? seconds : start;
        end = frame > last ? seconds : end;
        last = MAX(last, frame);
    }
    return last > 0 && end > start && isfinite(end - start) ? (end - start) / last : 0;
}

/* Adds the image's stack, unless all of it is in other files. */
static bool add_image(parser *parser, const xmlNode *pixels, int64_t series, GArray *stacks)
{
    ht_tiff_stack stack = {.kind = HT_TIFF_OME, .indivisible = true, .series = series};
    shape shape;
    char order[4];
    if (!read_shape(parser, pixels, &shape, order))
        return false;
    g_autoptr(GArray) planes = g_array_new(false, false, sizeof(ht_tiff_plane));
    if (!ht_xml_child(pixels->children, "TiffData"))
        add_run(parser, &shape, NULL, planes);
    HT_FOR_EACH_CHILD(data, pixels, "TiffData")
    if (is_here(parser, data))
        add_run(parser, &shape, data, planes);
    if (planes->len == 0)
        return true;
    read_spacing(pixels, &stack);
    stack.name = g_strdup(ht_xml_attribute(pixels->parent, "Name"));
    bool complete =
        ht_tiff_stack_arrange(&stack, (const ht_tiff_plane *)planes->data, planes->len, order);
    if (complete)
        read_channels(pixels, &stack);
    stack.mean_frame_seconds = mean_frame_seconds(pixels);
    g_array_append_val(stacks, stack);
    return complete;
}

static GArray *find_stacks(const xmlNode *root, const char *file_name, int64_t pages, int samples)
{
    parser parser = {.uuid = ht_xml_attribute(root, "UUID"),
                     .file_name = file_name,
                     .one_file = names_one_file(root),
                     .pages = pages,
                     .samples = samples,
                     .allowance = 2 * pages};
    g_autoptr(GArray) stacks = ht_tiff_stacks_new();
    int64_t series = 0;
    HT_FOR_EACH_CHILD(image, root, "Image")
    {
        const xmlNode *pixels = ht_xml_child(image->children, "Pixels");
        if (pixels && !add_image(&parser, pixels, series, stacks))
            return NULL;
        series++;
    }
    return stacks->len > 0 && parser.allowance >= 0 ? g_steal_pointer(&stacks) : NULL;
}

GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples)
{
    xmlDoc *document = strstr(description, "OME") ? ht_xml_parse(description) : NULL;
    if (!document)
        return NULL;
    const xmlNode *root = xmlDocGetRootElement(document);
    GArray *stacks =
        ht_xml_is_element(root, "OME") ? find_stacks(root, file_name, pages, samples) : NULL;
    xmlFreeDoc(document);
    return stacks;
}
