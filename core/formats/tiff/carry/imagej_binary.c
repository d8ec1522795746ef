/* Goes through the entries of the source's binary tag, which meta/imagej_entries.h describes, and
 * keeps those that still hold for the output. */
#include "formats/tiff/carry/imagej_binary.h"

#include <string.h>

#include "formats/target.h"
#include "formats/tiff/meta/descriptions.h"
#include "formats/tiff/meta/imagej_entries.h"

typedef struct binary {
    ht_tiff_ifd *directory;
    const ht_tiff_output *image;
    bool swapped;
    GArray *header, *sizes; /* of 32-bit words */
    GByteArray *body;
    bool has_luts;
} binary;

/* `unit` is the size of the numbers that it is made of. */
static void add_entry(binary *binary, ht_bytes entry, int unit)
{
    guint start = binary->body->len;
    g_byte_array_append(binary->body, entry.data, entry.count);
    for (int64_t i = 0; binary->swapped && i < entry.count / unit * unit; i++)
        binary->body->data[start + i] = entry.data[i ^ (unit - 1)];
    uint32_t bytes = entry.count;
    g_array_append_val(binary->sizes, bytes);
}

static void add_labels(binary *binary, const ht_bytes *labels, int64_t count)
{
    const ht_tiff_output *image = binary->image;
    const ht_target *target = image->target;
    int64_t planes = target->image.depth * target->image.frames;
    int old_channels = target->origin->image.bands / ht_tiff_origin_metadata(target)->samples;
    if (!target->lineage.same_meaning || !ht_target_same_planes(target) ||
        count > planes * old_channels)
        return;
    for (int64_t plane = 0; plane < planes; plane++)
        for (int channel = 0; channel < ht_tiff_layer_channels(image->pixels); channel++) {
            int source = ht_tiff_origin_channel(target, &image->storage, channel);
            int64_t index = ht_tiff_axes_page(ht_tiff_origin_metadata(target)->axes, -1,
                                              plane * old_channels + MAX(source, 0));
            add_entry(binary, source >= 0 && index < count ? labels[index] : (ht_bytes){0}, 2);
        }
}

/* ImageJ takes the LUT of a lone channel from a ColorMap of 256 colours, whatever the depth. */
static bool takes_colour_map(const ht_tiff_output *image)
{
    const ht_tiff_storage *storage = &image->storage;
    bool was_white = ht_tiff_origin_metadata(image->target)->photometric == PHOTOMETRIC_MINISWHITE;
    return image->target->image.bands == 1 && storage->bits >= 8 &&
           storage->photometric == (was_white ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK);
}

static void add_lone_lut(const binary *binary, ht_bytes lut)
{
    uint16_t map[HT_TIFF_LUT_VALUES];
    if (!takes_colour_map(binary->image) || lut.count != G_N_ELEMENTS(map))
        return;
    bool gray = true;
    for (size_t i = 0; i < G_N_ELEMENTS(map); i++) {
        map[i] = lut.data[i] * 257;
        gray &= lut.data[i] == i % HT_TIFF_LUT_LEVELS;
    }
    if (!gray)
        ht_tiff_ifd_set(binary->directory, TIFFTAG_COLORMAP, TIFF_SHORT, G_N_ELEMENTS(map), map);
}

static void add_luts(binary *binary, const ht_bytes *luts, int64_t count)
{
    const ht_tiff_output *image = binary->image;
    uint8_t gray[HT_TIFF_LUT_VALUES];
    for (size_t i = 0; i < sizeof gray; i++)
        gray[i] = i % HT_TIFF_LUT_LEVELS;
    for (int channel = 0; channel < ht_tiff_layer_channels(image->pixels); channel++) {
        int source = ht_tiff_origin_channel(image->target, &image->storage, channel);
        bool has_one = source >= 0 && source < count && luts[source].data;
        ht_bytes lut = has_one ? luts[source] : (ht_bytes){gray, sizeof gray};
        add_entry(binary, lut, 1);
        add_lone_lut(binary, lut);
    }
}

/* A selection or an item of an overlay may be a picture, which would show the old pixels. */
static bool is_picture(ht_bytes entry)
{
    enum { SUBTYPE_AT = 48, PICTURE = 4 };
    return entry.count >= SUBTYPE_AT + 2 && memcmp(entry.data, "Iout", 4) == 0 &&
           entry.data[SUBTYPE_AT] == 0 && entry.data[SUBTYPE_AT + 1] == PICTURE;
}

static void list_kind(binary *binary, uint32_t kind, guint entries_before)
{
    uint32_t listed[] = {kind, binary->sizes->len - entries_before};
    if (listed[1])
        g_array_append_vals(binary->header, listed, 2);
}

static void add_kind(void *user, uint32_t kind, const ht_bytes *entries, int64_t count)
{
    binary *binary = user;
    const ht_target *target = binary->image->target;
    bool is_text = kind == HT_IMAGEJ_INFO || kind == HT_IMAGEJ_PROPERTIES;
    bool same_stack = ht_target_same_frame(target) && ht_target_same_planes(target) &&
                      ht_target_same_bands(target);
    guint before = binary->sizes->len;
    if (binary->image->storage.essential && kind != HT_IMAGEJ_LUTS && kind != HT_IMAGEJ_RANGES)
        return;
    binary->has_luts |= kind == HT_IMAGEJ_LUTS;
    if (kind == HT_IMAGEJ_LABELS)
        add_labels(binary, entries, count);
    else if (kind == HT_IMAGEJ_LUTS)
        add_luts(binary, entries, count);
    /* The rest are selections, overlays and plots, in a byte order of their own. */
    else if (is_text ||
             (same_stack && (kind != HT_IMAGEJ_RANGES || ht_target_same_samples(target))))
        for (int64_t i = 0; i < count; i++)
            if (!is_picture(entries[i]) || ht_target_same_samples(target))
                add_entry(binary, entries[i], is_text ? 2 : kind == HT_IMAGEJ_RANGES ? 8 : 1);
    list_kind(binary, kind, before);
}

/* A ColorMap may have more colours than a LUT, and values of 8 bits or of 16. */
static void make_lut(const ht_tiff_tag *map, uint8_t lut[HT_TIFF_LUT_VALUES])
{
    const uint16_t *values = map->data;
    int64_t step = map->count / HT_TIFF_LUT_VALUES;
    unsigned all = 0;
    for (int64_t i = 0; i < map->count; i++)
        all |= values[i];
    for (int64_t i = 0; i < HT_TIFF_LUT_VALUES; i++)
        lut[i] = values[i * step] >> (all > UINT8_MAX ? 8 : 0);
}

/* ImageJ reads no palette but the first page's, and none on deep samples. */
static void add_palettes(binary *binary)
{
    const ht_input *origin = binary->image->target->origin;
    int64_t count = origin->image.bands / ht_tiff_metadata_of(origin)->samples;
    g_autofree uint8_t *values = g_malloc_n(count, HT_TIFF_LUT_VALUES);
    g_autofree ht_bytes *luts = g_new0(ht_bytes, count);
    for (int64_t i = 0; i < count; i++) {
        if (!ht_tiff_metadata_of(origin)->luts[i].data)
            continue;
        make_lut(&ht_tiff_metadata_of(origin)->luts[i], values + i * HT_TIFF_LUT_VALUES);
        luts[i] = (ht_bytes){values + i * HT_TIFF_LUT_VALUES, HT_TIFF_LUT_VALUES};
    }
    add_kind(binary, HT_IMAGEJ_LUTS, luts, count);
}

/* Another maker's first description becomes the text that Image > Show Info displays. */
static void add_info(binary *binary, const char *description)
{
    g_autofree char *valid = g_utf8_make_valid(description, -1);
    glong length = 0;
    g_autofree gunichar2 *text = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    binary->swapped = false;
    add_kind(binary, HT_IMAGEJ_INFO, &(ht_bytes){(const uint8_t *)text, 2 * length}, length > 0);
}

static void store_binary(binary *binary)
{
    ht_tiff_ifd *directory = binary->directory;
    uint32_t header_bytes = binary->header->len * sizeof(uint32_t);
    g_array_prepend_val(binary->sizes, header_bytes);
    g_byte_array_prepend(binary->body, (const uint8_t *)binary->header->data, header_bytes);
    ht_tiff_ifd_set(directory, HT_TAG_IMAGEJ_COUNTS, TIFF_LONG, binary->sizes->len,
                    binary->sizes->data);
    ht_tiff_ifd_set(directory, HT_TAG_IMAGEJ_METADATA, TIFF_BYTE, binary->body->len,
                    binary->body->data);
}

static void write_binary(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    g_autoptr(GArray) header = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GByteArray) body = g_byte_array_new();
    binary binary = {directory, image, ht_tiff_is_swapped(source), header, sizes, body, false};
    g_array_append_vals(header, &(uint32_t){HT_IMAGEJ_MAGIC}, 1);
    if (ht_tiff_is_imagej(source->description))
        ht_tiff_imagej_visit(source, add_kind, &binary);
    else if (source->description)
        add_info(&binary, source->description);
    if (source->luts && !binary.has_luts && image->storage.photometric != PHOTOMETRIC_PALETTE)
        add_palettes(&binary);
    if (sizes->len)
        store_binary(&binary);
}

static void carry_colour_map(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_input *origin = image->target->origin;
    const ht_tiff_tag *map = ht_tiff_find(&ht_tiff_metadata_of(origin)->tags, TIFFTAG_COLORMAP);
    if (map && map->count == HT_TIFF_LUT_VALUES && origin->image.bands == 1 &&
        !ht_tiff_metadata_of(origin)->colour_map && takes_colour_map(image) &&
        ht_target_origin_band(image->target, 0) == 0)
        ht_tiff_ifd_copy(directory, map);
}

void ht_tiff_carry_imagej_binary(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    write_binary(directory, image);
    carry_colour_map(directory, image);
}
