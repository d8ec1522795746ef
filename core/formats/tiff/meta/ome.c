/* Finds the planes of OME-XML's images among the pages of one file, or of all the files of a set. A
 * single file gives what it has of each image. A set must have all that its TiffData promise. */
#include "formats/tiff/meta/ome.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "formats/tiff/meta/descriptions.h"
#include "text/units.h"

enum { C, Z, T, AXES };

typedef struct parser {
    const ht_ome_files *files;
    const ht_ome_file *only; /* NULL for a set, or the one file that is read */
    bool by_uuid;            /* that file is known by its UUID, and not by its name */
    int samples;             /* of the first page */
    int64_t next_page;       /* in a single file, for an image that does not say where it starts */
    int64_t allowance;       /* of planes, since images may claim the same pages */
    /* NULL, or a file that has fewer pages than a run of the current image needs. */
    const ht_ome_file *too_short;
    /* NULL, or the shortest file that a run of that image takes whole, without giving a count. */
    const ht_ome_file *shortest;
} parser;

typedef struct shape {
    int64_t size[AXES];
    int order[AXES]; /* fastest first */
} shape;

/* Returns the file of a TiffData element, or NULL if that is not being read. If the XML names only
 * one file, that is the one which holds it, whatever it is called now. */
static const ht_ome_file *file_of(const parser *parser, const xmlNode *data)
{
    const ht_ome_file *file = ht_ome_file_of(parser->files, data), *only = parser->only;
    if (!only)
        return file;
    bool is_here = parser->files->list->len == 1 || (!*file->name && !*file->uuid) ||
                   (parser->by_uuid ? strcmp(only->uuid, file->uuid) == 0
                                    : strcmp(only->name, file->name) == 0);
    return is_here ? only : NULL;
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
static void add_run(parser *parser, const shape *shape, const xmlNode *data,
                    const ht_ome_file *file, GArray *planes)
{
    int64_t page = ht_xml_integer(data, "IFD", parser->only ? parser->next_page : 0);
    ht_tiff_plane plane = {{ht_xml_integer(data, "FirstC", 0), ht_xml_integer(data, "FirstZ", 0),
                            ht_xml_integer(data, "FirstT", 0)},
                           file->first_page + page};
    int64_t count = data && ht_xml_attribute(data, "IFD") ? 1 : file->pages;
    count = ht_xml_integer(data, "PlaneCount", ht_xml_integer(data, "NumPlanes", count));
    bool takes_all = data && !ht_xml_attribute(data, "IFD") &&
                     !ht_xml_attribute(data, "PlaneCount") && !ht_xml_attribute(data, "NumPlanes");
    if (takes_all && (!parser->shortest || file->pages <= parser->shortest->pages))
        parser->shortest = file;
    for (int axis = 0; axis < AXES; axis++)
        if (plane.at[axis] < 0 || plane.at[axis] >= shape->size[axis])
            return;
    for (; count > 0 && page >= 0 && page < file->pages && parser->allowance-- > 0; count--) {
        g_array_append_val(planes, plane);
        parser->next_page = ++page;
        if (!advance(shape, &plane))
            return;
    }
    if (count > 0 && page >= file->pages)
        parser->too_short = file;
}

static GArray *list_planes(parser *parser, const shape *shape, const xmlNode *pixels)
{
    GArray *planes = g_array_new(false, false, sizeof(ht_tiff_plane));
    parser->too_short = parser->shortest = NULL;
    if (parser->only && !ht_xml_child(pixels->children, "TiffData"))
        add_run(parser, shape, NULL, parser->only, planes);
    HT_FOR_EACH_CHILD(data, pixels, "TiffData")
    {
        const ht_ome_file *file = file_of(parser, data);
        if (file)
            add_run(parser, shape, data, file, planes);
    }
    double stated = (double)shape->size[C] * (double)shape->size[Z] * (double)shape->size[T];
    if (!parser->too_short && planes->len < stated)
        parser->too_short = parser->shortest;
    return planes;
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
        double seconds = ht_xml_number(plane, "DeltaT", NAN) * ht_unit_seconds(unit ? unit : "s");
        start = frame == 0 ? seconds : start;
        end = frame > last ? seconds : end;
        last = MAX(last, frame);
    }
    return last > 0 && end > start && isfinite(end - start) ? (end - start) / last : 0;
}

/* Adds the image's stack, unless none of it is in the files that are read. */
static bool add_image(parser *parser, const xmlNode *pixels, int64_t series, GArray *stacks,
                      GError **error)
{
    ht_tiff_stack stack = {.kind = HT_TIFF_OME, .indivisible = true, .series = series};
    shape shape;
    char order[4];
    if (!read_shape(parser, pixels, &shape, order))
        return ht_fail(error, HT_FAILED,
                       "the OME-XML of its set gives image %" PRId64 " no valid size or order",
                       series + 1);
    g_autoptr(GArray) planes = list_planes(parser, &shape, pixels);
    if (parser->too_short && !parser->only)
        return ht_fail(error, HT_FAILED,
                       "%s is truncated or does not fit its OME-TIFF set, which needs more than "
                       "its %" PRId64 " page%s",
                       parser->too_short->path, parser->too_short->pages,
                       parser->too_short->pages > 1 ? "s" : "");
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
    return complete ||
           ht_fail(error, HT_FAILED,
                   "the OME-XML of its set has no page for some planes of image %" PRId64
                   ", as when a recording is stopped; " HT_OME_READ_ALONE,
                   series + 1);
}

static GArray *find_stacks(parser *parser, const xmlNode *root, GError **error)
{
    g_autoptr(GArray) stacks = ht_tiff_stacks_new();
    int64_t series = 0;
    HT_FOR_EACH_CHILD(image, root, "Image")
    {
        const xmlNode *pixels = ht_xml_child(image->children, "Pixels");
        if (pixels && !add_image(parser, pixels, series, stacks, error))
            return NULL;
        series++;
    }
    if (stacks->len > 0 && parser->allowance >= 0)
        return g_steal_pointer(&stacks);
    ht_fail(error, HT_FAILED, "the OME-XML of its set does not fit the pages; " HT_OME_READ_ALONE);
    return NULL;
}

GArray *ht_ome_set_stacks(const xmlNode *root, const ht_ome_files *files, int samples,
                          GError **error)
{
    const ht_ome_file *last = files->list->pdata[files->list->len - 1];
    parser parser = {files, .samples = samples, .allowance = 2 * (last->first_page + last->pages)};
    return find_stacks(&parser, root, error);
}

static GArray *find_own_stacks(const xmlNode *root, const char *name, int64_t pages, int samples)
{
    g_auto(ht_ome_files) files = ht_ome_list_files(root);
    const ht_ome_file only = {name, ht_xml_get(root, "UUID"), .pages = pages};
    int matches = 0;
    for (guint i = 0; *only.uuid && i < files.list->len; i++)
        matches += strcmp(only.uuid, ((const ht_ome_file *)files.list->pdata[i])->uuid) == 0;
    parser parser = {&files, &only, matches == 1, samples, .allowance = 2 * pages};
    return find_stacks(&parser, root, NULL);
}

GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples)
{
    xmlDoc *document = strstr(description, "OME") ? ht_xml_parse(description) : NULL;
    if (!document)
        return NULL;
    const xmlNode *root = xmlDocGetRootElement(document);
    GArray *stacks =
        ht_xml_is_element(root, "OME") ? find_own_stacks(root, file_name, pages, samples) : NULL;
    xmlFreeDoc(document);
    return stacks;
}
