/* ImageJ's binary tag of labels, LUTs and selections: a header that lists kinds of entries and how
 * many, then the entries. A second tag has the size of each. Numbers and UTF-16 are in the file's
 * byte order. */
#include "formats/tiff/write_imagej_binary.h"

#include <string.h>

#include "formats/tiff/stack.h"
#include "formats/tiff/write_lineage.h"

enum {
    MAGIC = 0x494a494a,      /* IJIJ */
    INFO = 0x696e666f,       /* info */
    LABELS = 0x6c61626c,     /* labl: one for each page */
    RANGES = 0x72616e67,     /* rang: two doubles for each channel */
    LUTS = 0x6c757473,       /* luts: one for each channel */
    PROPERTIES = 0x70726f70, /* prop */
};

typedef struct piece {
    const uint8_t *data;
    int64_t bytes;
} piece;

typedef struct binary {
    ht_write_directory *directory;
    const ht_write_image *image;
    bool swapped;
    GArray *header, *sizes; /* of 32-bit words */
    GByteArray *body;
    bool has_luts;
} binary;

/* `unit` is the size of the numbers that it is made of. */
static void add_entry(binary *binary, piece entry, int unit)
{
    guint start = binary->body->len;
    g_byte_array_append(binary->body, entry.data, entry.bytes);
    for (int64_t i = 0; binary->swapped && i < entry.bytes / unit * unit; i++)
        binary->body->data[start + i] = entry.data[i ^ (unit - 1)];
    uint32_t bytes = entry.bytes;
    g_array_append_val(binary->sizes, bytes);
}

static void add_labels(binary *binary, const piece *labels, int64_t count)
{
    const ht_write_image *image = binary->image;
    const ht_target *target = image->target;
    int64_t planes = target->image.depth * target->image.frames;
    int old_channels = target->origin->image.bands / target->origin->metadata->samples;
    if (!target->lineage.same_meaning || !ht_write_same_planes(target) ||
        count > planes * old_channels)
        return;
    for (int64_t plane = 0; plane < planes; plane++)
        for (int channel = 0; channel < ht_write_layer_channels(image->pixels); channel++) {
            int source = ht_write_source_channel(target, &image->format, channel);
            int64_t index = ht_tiff_axes_page(target->origin->metadata->axes, -1,
                                              plane * old_channels + MAX(source, 0));
            add_entry(binary, source >= 0 && index < count ? labels[index] : (piece){0}, 2);
        }
}

/* ImageJ takes the LUT of a lone channel from a ColorMap of 256 colours, whatever the depth. */
static bool takes_colour_map(const ht_write_image *image)
{
    const ht_write_format *format = &image->format;
    bool was_white = image->target->origin->metadata->photometric == PHOTOMETRIC_MINISWHITE;
    return image->target->image.bands == 1 && format->bits >= 8 &&
           format->photometric == (was_white ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK);
}

static void add_lone_lut(const binary *binary, piece lut)
{
    uint16_t map[HT_TIFF_LUT_VALUES];
    if (!takes_colour_map(binary->image) || lut.bytes != G_N_ELEMENTS(map))
        return;
    bool gray = true;
    for (size_t i = 0; i < G_N_ELEMENTS(map); i++) {
        map[i] = lut.data[i] * 257;
        gray &= lut.data[i] == i % HT_TIFF_LUT_LEVELS;
    }
    if (!gray)
        ht_write_tag(binary->directory, TIFFTAG_COLORMAP, TIFF_SHORT, G_N_ELEMENTS(map), map);
}

static void add_luts(binary *binary, const piece *luts, int64_t count)
{
    const ht_write_image *image = binary->image;
    uint8_t gray[HT_TIFF_LUT_VALUES];
    for (size_t i = 0; i < sizeof gray; i++)
        gray[i] = i % HT_TIFF_LUT_LEVELS;
    for (int channel = 0; channel < ht_write_layer_channels(image->pixels); channel++) {
        int source = ht_write_source_channel(image->target, &image->format, channel);
        bool has_one = source >= 0 && source < count && luts[source].data;
        piece lut = has_one ? luts[source] : (piece){gray, sizeof gray};
        add_entry(binary, lut, 1);
        add_lone_lut(binary, lut);
    }
}

/* A selection or an item of an overlay may be a picture, which would show the old pixels. */
static bool is_picture(piece entry)
{
    enum { SUBTYPE_AT = 48, PICTURE = 4 };
    return entry.bytes >= SUBTYPE_AT + 2 && memcmp(entry.data, "Iout", 4) == 0 &&
           entry.data[SUBTYPE_AT] == 0 && entry.data[SUBTYPE_AT + 1] == PICTURE;
}

static void list_kind(binary *binary, uint32_t kind, guint entries_before)
{
    uint32_t listed[] = {kind, binary->sizes->len - entries_before};
    if (listed[1])
        g_array_append_vals(binary->header, listed, 2);
}

static void add_kind(void *user, uint32_t kind, const piece *entries, int64_t count)
{
    binary *binary = user;
    const ht_target *target = binary->image->target;
    bool is_text = kind == INFO || kind == PROPERTIES;
    bool same_stack =
        ht_write_same_frame(target) && ht_write_same_planes(target) && ht_write_same_bands(target);
    guint before = binary->sizes->len;
    if (binary->image->format.essential && kind != LUTS && kind != RANGES)
        return;
    binary->has_luts |= kind == LUTS;
    if (kind == LABELS)
        add_labels(binary, entries, count);
    else if (kind == LUTS)
        add_luts(binary, entries, count);
    /* The rest are selections, overlays and plots, in a byte order of their own. */
    else if (is_text || (same_stack && (kind != RANGES || ht_write_same_samples(target))))
        for (int64_t i = 0; i < count; i++)
            if (!is_picture(entries[i]) || ht_write_same_samples(target))
                add_entry(binary, entries[i], is_text ? 2 : kind == RANGES ? 8 : 1);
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
    int64_t count = origin->image.bands / origin->metadata->samples;
    g_autofree uint8_t *values = g_malloc_n(count, HT_TIFF_LUT_VALUES);
    g_autofree piece *luts = g_new0(piece, count);
    for (int64_t i = 0; i < count; i++) {
        if (!origin->metadata->luts[i].data)
            continue;
        make_lut(&origin->metadata->luts[i], values + i * HT_TIFF_LUT_VALUES);
        luts[i] = (piece){values + i * HT_TIFF_LUT_VALUES, HT_TIFF_LUT_VALUES};
    }
    add_kind(binary, LUTS, luts, count);
}

/* Another maker's description, which Image > Show Info displays. */
static void add_info(binary *binary, const char *description)
{
    g_autofree char *valid = g_utf8_make_valid(description, -1);
    glong length = 0;
    g_autofree gunichar2 *text = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    binary->swapped = false;
    add_kind(binary, INFO, &(piece){(const uint8_t *)text, 2 * length}, length > 0);
}

static uint32_t word_at(const ht_tiff_metadata *source, const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return ht_write_is_swapped(source) ? GUINT32_SWAP_LE_BE(word) : word;
}

/* The header and the entries, or NULL if the two tags disagree. */
static piece *split(const ht_tiff_tag *sizes, const ht_tiff_tag *data)
{
    g_autofree piece *pieces = g_new0(piece, sizes->count);
    int64_t used = 0;
    for (int64_t i = 0; i < sizes->count; i++) {
        double bytes = ht_tiff_number(sizes, i, -1);
        if (!(bytes >= 0 && bytes <= (double)(data->count - used)))
            return NULL;
        pieces[i] = (piece){(const uint8_t *)data->data + used, (int64_t)bytes};
        used += pieces[i].bytes;
    }
    return g_steal_pointer(&pieces);
}

static void store_binary(binary *binary)
{
    ht_write_directory *directory = binary->directory;
    uint32_t header_bytes = binary->header->len * sizeof(uint32_t);
    g_array_prepend_val(binary->sizes, header_bytes);
    g_byte_array_prepend(binary->body, (const uint8_t *)binary->header->data, header_bytes);
    ht_write_tag(directory, HT_TAG_IMAGEJ_COUNTS, TIFF_LONG, binary->sizes->len,
                 binary->sizes->data);
    ht_write_tag(directory, HT_TAG_IMAGEJ_METADATA, TIFF_BYTE, binary->body->len,
                 binary->body->data);
}

typedef void visitor(void *user, uint32_t kind, const piece *entries, int64_t count);

/* It stops at the first kind of entry that is damaged. */
static void visit_entries(const ht_tiff_metadata *source, visitor *visit, void *user)
{
    const ht_tiff_tag *sizes = ht_tiff_find(&source->tags, HT_TAG_IMAGEJ_COUNTS);
    const ht_tiff_tag *data = ht_tiff_find(&source->tags, HT_TAG_IMAGEJ_METADATA);
    g_autofree piece *pieces = sizes && data ? split(sizes, data) : NULL;
    if (!pieces || pieces[0].bytes < 4 || word_at(source, pieces[0].data) != MAGIC)
        return;
    int64_t next = 1;
    bool had_labels = false, had_luts = false;
    for (int64_t at = 4; at + 8 <= pieces[0].bytes; at += 8) {
        uint32_t kind = word_at(source, pieces[0].data + at);
        int64_t count = word_at(source, pieces[0].data + at + 4);
        if (count > sizes->count - next || (kind == LABELS && had_labels) ||
            (kind == LUTS && had_luts))
            return;
        had_labels |= kind == LABELS;
        had_luts |= kind == LUTS;
        if (count)
            visit(user, kind, pieces + next, count);
        next += count;
    }
}

static void note_colours(void *user, uint32_t kind, const piece *entries, int64_t count)
{
    for (int64_t i = 0; kind == LUTS && i < count && entries[i].bytes == HT_TIFF_LUT_VALUES; i++) {
        uint32_t colour = 0;
        for (int top = HT_TIFF_LUT_LEVELS - 1; top < HT_TIFF_LUT_VALUES; top += HT_TIFF_LUT_LEVELS)
            colour = colour << 8 | entries[i].data[top];
        g_array_append_val((GArray *)user, colour);
    }
}

GArray *ht_write_imagej_colours(const ht_tiff_metadata *source)
{
    GArray *colours = g_array_new(false, false, sizeof(uint32_t));
    visit_entries(source, note_colours, colours);
    return colours;
}

static void write_binary(ht_write_directory *directory, const ht_write_image *image)
{
    const ht_tiff_metadata *source = image->target->origin->metadata;
    g_autoptr(GArray) header = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GByteArray) body = g_byte_array_new();
    binary binary = {directory, image, ht_write_is_swapped(source), header, sizes, body, false};
    g_array_append_vals(header, &(uint32_t){MAGIC}, 1);
    if (ht_tiff_is_imagej(source->description))
        visit_entries(source, add_kind, &binary);
    else if (source->description)
        add_info(&binary, source->description);
    if (source->luts && !binary.has_luts && image->format.photometric != PHOTOMETRIC_PALETTE)
        add_palettes(&binary);
    if (sizes->len)
        store_binary(&binary);
}

static void carry_colour_map(ht_write_directory *directory, const ht_write_image *image)
{
    const ht_input *origin = image->target->origin;
    const ht_tiff_tag *map = ht_tiff_find(&origin->metadata->tags, TIFFTAG_COLORMAP);
    if (map && map->count == HT_TIFF_LUT_VALUES && origin->image.bands == 1 &&
        !origin->metadata->colour_map && takes_colour_map(image) &&
        ht_write_source_band(image->target, 0) == 0)
        ht_write_tag_copy(directory, map);
}

void ht_write_imagej_binary(ht_write_directory *directory, const ht_write_image *image)
{
    write_binary(directory, image);
    carry_colour_map(directory, image);
}
