/* A model is read by the ordinary TIFF reader, from a file in memory. An input takes a model's tags
 * into a copy of its metadata, so the writer carries them as if the input's file had held them. */
#include "formats/tiff/meta/model.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/geotiff.h"
#include "formats/tiff/container/ifd.h"
#include "formats/tiff/meta/ground.h"
#include "formats/tiff/meta/values.h"
#include "formats/tiff/meta/xml.h"
#include "io/bytes.h"

static const int place_tags[] = {HT_TAG_PIXEL_SCALE, HT_TAG_TIEPOINTS,   HT_TAG_TRANSFORMATION,
                                 HT_TAG_GEO_KEYS,    HT_TAG_GEO_DOUBLES, HT_TAG_GEO_TEXT,
                                 HT_TAG_RPC};

static void *keep(GPtrArray *memory, void *block)
{
    g_ptr_array_add(memory, block);
    return block;
}

/* ---- From GDAL ---- */

ht_reader *ht_geotiff_open(GBytes *model, const ht_source_options *options, GError **error)
{
    const ht_source_options own = {.nodata_choice = options->nodata_choice,
                                   .nodata = options->nodata,
                                   .white = options->white,
                                   .unscale = options->unscale,
                                   .palette = HT_PALETTE_INDEX};
    int fd = memfd_create("halotile-model", MFD_CLOEXEC);
    if (fd < 0) {
        ht_fail_with_errno(error);
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    ht_reader *reader =
        ht_write_at(fd, g_bytes_get_data(model, NULL), (int64_t)g_bytes_get_size(model), 0, error)
            ? ht_tiff_format.open(&(ht_location){&ht_tiff_format, .path = path}, &own, NULL, error)
            : NULL;
    close(fd);
    return reader;
}

ht_tiff_metadata *ht_tiff_copy_metadata(ht_input *input, GPtrArray *memory)
{
    ht_tiff_metadata *copy = keep(memory, g_memdup2(ht_tiff_metadata_of(input), sizeof *copy));
    input->metadata = &copy->base;
    return copy;
}

void ht_tiff_replace_tag(ht_tiff_metadata *copy, int tag, const ht_tiff_tag *value,
                         GPtrArray *memory)
{
    const ht_tiff_tags old = copy->tags;
    if (!value && !ht_tiff_find(&old, tag))
        return;
    ht_tiff_tag *entries = keep(memory, g_new(ht_tiff_tag, old.count + 1));
    int count = 0;
    for (int i = 0; i < old.count && old.entries[i].tag < tag; i++)
        entries[count++] = old.entries[i];
    if (value)
        entries[count++] = *value;
    for (int i = 0; i < old.count; i++)
        if (old.entries[i].tag > tag)
            entries[count++] = old.entries[i];
    copy->tags = (ht_tiff_tags){entries, count};
}

static void find_place(ht_input *input, const ht_tiff_tags *tags)
{
    ht_image *image = &input->image;
    image->georeferenced = image->control_points = false;
    image->unit_metres = image->unit_degrees = image->ground_turn = 0;
    image->system = (ht_system){0};
    ht_tiff_find_ground(tags, (double)input->full_width / (double)image->width,
                        (double)input->full_height / (double)image->height, image);
    if (image->georeferenced)
        image->aspect = 0;
}

void ht_tiff_take_place(ht_input *input, ht_tiff_metadata *copy, const ht_input *model,
                        GPtrArray *memory)
{
    const ht_tiff_tags *tags = &ht_tiff_metadata_of(model)->tags;
    for (size_t i = 0; i < G_N_ELEMENTS(place_tags); i++)
        ht_tiff_replace_tag(copy, place_tags[i], ht_tiff_find(tags, place_tags[i]), memory);
    find_place(input, tags);
}

void ht_geotiff_orient(ht_input *input, int orientation, GPtrArray *memory)
{
    input->orientation = orientation;
    if (orientation == ORIENTATION_TOPLEFT)
        return;
    const uint16_t *value = keep(memory, g_memdup2((uint16_t[]){orientation, 0}, 4));
    ht_tiff_replace_tag(ht_tiff_copy_metadata(input, memory), TIFFTAG_ORIENTATION,
                        &(ht_tiff_tag){TIFFTAG_ORIENTATION, TIFF_SHORT, 1, value}, memory);
}

/* ---- A new grid ---- */

/* Removes those of GDAL's items that are about the old pixels. */
static void forget_old_grid(ht_tiff_metadata *copy, GPtrArray *memory)
{
    const ht_tiff_tag *tag = ht_tiff_find(&copy->tags, HT_TAG_GDAL_METADATA);
    xmlDoc *document = tag ? ht_xml_parse_to_edit(tag->data) : NULL;
    if (!document)
        return;
    g_autoptr(GPtrArray) items = ht_xml_children(xmlDocGetRootElement(document), "Item");
    for (guint i = 0; i < items->len; i++) {
        xmlNode *item = items->pdata[i];
        if (g_str_has_prefix(ht_xml_get(item, "name"), "STATISTICS_") ||
            ht_xml_has(item, "domain", "GEOLOCATION") || ht_xml_has(item, "domain", "RPC"))
            ht_xml_remove(item);
    }
    const char *text = keep(memory, ht_xml_serialise(document, false));
    xmlFreeDoc(document);
    ht_tiff_replace_tag(copy, HT_TAG_GDAL_METADATA,
                        &(ht_tiff_tag){tag->tag, TIFF_ASCII, (int64_t)strlen(text) + 1, text},
                        memory);
}

/* The tags that place a GeoTIFF may also hold the scale and the offset of its heights. */
static void keep_vertical_scale(ht_tiff_metadata *copy, const ht_tiff_tags *old, GPtrArray *memory)
{
    const ht_tiff_tag *scale = ht_tiff_find(&copy->tags, HT_TAG_PIXEL_SCALE);
    const ht_tiff_tag *tie = ht_tiff_find(&copy->tags, HT_TAG_TIEPOINTS);
    if (!scale || !tie || !ht_tiff_has_vertical_scale(old, 1))
        return;
    double *scales = keep(memory, g_memdup2(scale->data, 3 * sizeof *scales));
    double *ties = keep(memory, g_memdup2(tie->data, 6 * sizeof *ties));
    scales[2] = ht_tiff_number(ht_tiff_find(old, HT_TAG_PIXEL_SCALE), 2, 0);
    for (int i = 2; i < 6; i += 3)
        ties[i] = ht_tiff_number(ht_tiff_find(old, HT_TAG_TIEPOINTS), i, 0);
    ht_tiff_replace_tag(copy, scale->tag, &(ht_tiff_tag){scale->tag, TIFF_DOUBLE, 3, scales},
                        memory);
    ht_tiff_replace_tag(copy, tie->tag, &(ht_tiff_tag){tie->tag, TIFF_DOUBLE, 6, ties}, memory);
}

void ht_geotiff_relocate(ht_input *input, const ht_input *model, int64_t width, int64_t height,
                         GPtrArray *memory)
{
    static const int of_old_pixels[] = {TIFFTAG_ORIENTATION, TIFFTAG_XRESOLUTION,
                                        TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT,
                                        TIFFTAG_XPOSITION,   TIFFTAG_YPOSITION};
    input->image.width = input->full_width = width;
    input->image.height = input->full_height = height;
    input->orientation = ORIENTATION_TOPLEFT;
    input->print_metres[0] = input->print_metres[1] = 0;
    if (!ht_tiff_metadata_of(input)) {
        find_place(input, &ht_tiff_metadata_of(model)->tags);
        return;
    }
    ht_tiff_metadata *copy = ht_tiff_copy_metadata(input, memory);
    const ht_tiff_tags old = copy->tags;
    ht_tiff_take_place(input, copy, model, memory);
    keep_vertical_scale(copy, &old, memory);
    forget_old_grid(copy, memory);
    for (size_t i = 0; i < G_N_ELEMENTS(of_old_pixels); i++)
        ht_tiff_replace_tag(copy, of_old_pixels[i], NULL, memory);
}

/* ---- To GDAL ---- */

/* Nobody reads the pixel, so a byte of the header stands for it. */
static GBytes *write_pixel(ht_tiff_ifd *directory)
{
    static const int ones[] = {TIFFTAG_IMAGEWIDTH,   TIFFTAG_IMAGELENGTH,  TIFFTAG_PHOTOMETRIC,
                               TIFFTAG_STRIPOFFSETS, TIFFTAG_ROWSPERSTRIP, TIFFTAG_STRIPBYTECOUNTS};
    for (size_t i = 0; i < G_N_ELEMENTS(ones); i++)
        ht_tiff_ifd_set_shorts(directory, ones[i], 1, 1);
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_BITSPERSAMPLE, 1, 8);
    g_autoptr(GString) header = ht_tiff_new_header(false, "");
    size_t size = header->len + ht_tiff_ifd_bytes(directory, false);
    uint8_t *bytes = g_malloc0(size);
    memcpy(bytes, header->str, header->len);
    ht_tiff_ifd_store(directory, false, (int64_t)header->len, 0, bytes + header->len);
    return g_bytes_new_take(bytes, size);
}

GBytes *ht_geotiff_of_system(const ht_system *system)
{
    g_autoptr(ht_tiff_ifd) directory = ht_tiff_ifd_new();
    ht_tiff_ifd_set(directory, HT_TAG_GEO_KEYS, TIFF_SHORT, system->key_words, system->keys);
    if (system->number_count)
        ht_tiff_ifd_set(directory, HT_TAG_GEO_DOUBLES, TIFF_DOUBLE, system->number_count,
                        system->numbers);
    if (system->text)
        ht_tiff_ifd_set_text(directory, HT_TAG_GEO_TEXT, system->text);
    return write_pixel(directory);
}

GBytes *ht_geotiff_of_control(const ht_input *input)
{
    g_autoptr(ht_tiff_ifd) directory = ht_tiff_ifd_new();
    for (size_t i = 0; i < G_N_ELEMENTS(place_tags); i++)
        ht_tiff_ifd_copy(directory, ht_tiff_find(&ht_tiff_metadata_of(input)->tags, place_tags[i]));
    return write_pixel(directory);
}
