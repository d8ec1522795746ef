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
    bool has_labels, has_luts;
    bool has_new_colours; /* the `palette` key replaces whatever LUTs the source had */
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

/* The text is in the host's byte order already. */
static void add_text(binary *binary, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    glong length = 0;
    g_autofree gunichar2 *letters = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    add_entry(binary, (ht_bytes){(const uint8_t *)letters, 2 * length}, 1);
}

static ht_band_label channel_label(const ht_tiff_output *image, int channel)
{
    const ht_band_label *labels = image->target->labels;
    return labels && image->storage.samples == 1 ? labels[channel] : (ht_band_label){0};
}

/* The label that the channel had in the source, which that file's own entries express. */
static ht_band_label source_label(const ht_tiff_output *image, int channel)
{
    const ht_band_label *labels = image->target->origin->labels;
    int band = ht_target_origin_band(image->target, channel * image->storage.samples);
    return labels && band >= 0 ? labels[band] : (ht_band_label){0};
}

/* Each page keeps its own label while that holds and its channel has no new name. Otherwise it is
 * labelled with its channel's name. The label of a lone channel's page is about that page, such as
 * "slice 1", so it does not spread to others. */
static void add_labels(binary *binary, const ht_bytes *labels, int64_t count)
{
    const ht_tiff_output *image = binary->image;
    const ht_target *target = image->target;
    const ht_tiff_metadata *metadata = ht_tiff_origin_metadata(target);
    int64_t planes = target->image.depth * target->image.frames;
    int old_channels = target->origin->image.bands / metadata->samples;
    int channels = ht_tiff_layer_channels(image->pixels);
    bool hold = count > 0 && count <= planes * old_channels && target->lineage.same_meaning &&
                ht_target_same_planes(target) && !target->joined && !image->storage.essential;
    bool were_of_pages = count > 0 && old_channels == 1 && channels == 1;
    guint entries = binary->sizes->len, bytes = binary->body->len;
    for (int64_t page = 0; page < planes * channels; page++) {
        int channel = (int)(page % channels);
        int source = ht_tiff_origin_channel(target, &image->storage, channel);
        const char *name = channel_label(image, channel).name;
        bool is_new = name && g_strcmp0(name, source_label(image, channel).name) != 0;
        int64_t index =
            hold && source >= 0 && !is_new
                ? ht_tiff_axes_page(metadata->axes, -1, page / channels * old_channels + source)
                : count;
        if (index < count)
            add_entry(binary, labels[index], 2);
        else
            add_text(binary, is_new || (name && !were_of_pages) ? name : "");
    }
    if (!hold && binary->body->len == bytes)
        g_array_set_size(binary->sizes, entries);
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

/* A channel with a new colour, or with no LUT, gets a ramp from black. */
static void add_luts(binary *binary, const ht_bytes *luts, int64_t count)
{
    const ht_tiff_output *image = binary->image;
    for (int channel = 0; channel < ht_tiff_layer_channels(image->pixels); channel++) {
        int source = ht_tiff_origin_channel(image->target, &image->storage, channel);
        const ht_band_label now = channel_label(image, channel),
                            then = source_label(image, channel);
        bool is_new = now.has_colour && (binary->has_new_colours || !then.has_colour ||
                                         memcmp(now.colour, then.colour, sizeof now.colour) != 0);
        uint8_t ramp[HT_TIFF_LUT_VALUES];
        for (int i = 0; i < HT_TIFF_LUT_VALUES; i++) {
            int top = now.has_colour ? now.colour[i / HT_TIFF_LUT_LEVELS] : UINT8_MAX;
            ramp[i] = (i % HT_TIFF_LUT_LEVELS * top + UINT8_MAX / 2) / UINT8_MAX;
        }
        bool has_one = !is_new && source >= 0 && source < count && luts[source].data;
        ht_bytes lut = has_one ? luts[source] : (ht_bytes){ramp, sizeof ramp};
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
                      ht_target_same_bands(target) && !target->joined;
    guint before = binary->sizes->len;
    if ((binary->image->storage.essential && kind != HT_IMAGEJ_LUTS && kind != HT_IMAGEJ_RANGES &&
         kind != HT_IMAGEJ_LABELS) ||
        (kind == HT_IMAGEJ_LUTS && binary->has_new_colours && target->palette))
        return;
    binary->has_labels |= kind == HT_IMAGEJ_LABELS;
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
    guint before = binary->sizes->len;
    if (*description && !binary->image->storage.essential)
        add_text(binary, description);
    list_kind(binary, HT_IMAGEJ_INFO, before);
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

static bool has_colours(const ht_tiff_output *image)
{
    bool any = false;
    for (int channel = 0; channel < ht_tiff_layer_channels(image->pixels); channel++)
        any |= channel_label(image, channel).has_colour;
    return any;
}

static void write_binary(ht_tiff_ifd *directory, const ht_tiff_output *image, bool has_new_colours)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    g_autoptr(GArray) header = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GByteArray) body = g_byte_array_new();
    binary binary = {directory, image, ht_tiff_is_swapped(source),        header,
                     sizes,     body,  .has_new_colours = has_new_colours};
    g_array_append_vals(header, &(uint32_t){HT_IMAGEJ_MAGIC}, 1);
    if (ht_tiff_is_imagej(source->description))
        ht_tiff_imagej_visit(source, add_kind, &binary);
    else if (source->description)
        add_info(&binary, source->description);
    if (source->luts && !binary.has_luts && image->storage.photometric != PHOTOMETRIC_PALETTE)
        add_palettes(&binary);
    if (!binary.has_luts && has_colours(image) && image->storage.photometric != PHOTOMETRIC_PALETTE)
        add_kind(&binary, HT_IMAGEJ_LUTS, NULL, 0);
    if (!binary.has_labels && image->target->labels)
        add_kind(&binary, HT_IMAGEJ_LABELS, NULL, 0);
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

void ht_tiff_carry_imagej_binary(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                                 const ht_tiff_output *image)
{
    bool has_new_colours = layout->request->options->palette.count > 0;
    write_binary(directory, image, has_new_colours);
    if (!has_new_colours)
        carry_colour_map(directory, image);
}
