/* Two tables, `source_fields` and `output_fields`, list every field of ht_source_options and
 * ht_output_options. They say which keys exist, how each is parsed, and what goes into an output's
 * fingerprint.
 *
 * To add a key, add its field to the struct in base/options.h and a row to the table. A number, a
 * flag or a choice needs nothing else. A key with a syntax of its own also names a parser in its
 * row. */
#include "pipeline/file_keys.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/hash.h"
#include "base/type.h"
#include "pipeline/label_keys.h"
#include "text/value.h"
#include "text/words.h"

enum { TILE_MULTIPLE = 16, LARGEST_TILE = 32768 };

typedef enum c_type { IS_BOOL, IS_INT, IS_DOUBLE } c_type;

typedef struct field {
    size_t offset;
    c_type type;
    ht_param key;      /* it has no name if another row's parser fills the field */
    const int *values; /* what each choice, or no and yes, stands for; NULL: its index */
    /* NULL for a number, a flag or a choice. Parsers run after those, in the table's order, and
     * only if their key is given and is not `auto`. */
    bool (*parse)(const ht_section *section, const ht_key *key, void *options, GError **error);
} field;

/* The start of a row. An enumeration counts as an int. */
// clang-format off
#define FIELD(options, member)                                                                     \
    .offset = offsetof(options, member),                                                           \
    .type = _Generic(((options *)0)->member,                                                       \
                     bool: IS_BOOL, int: IS_INT, unsigned: IS_INT, double: IS_DOUBLE)
// clang-format on
#define NO_NUMBER SIZE_MAX /* as the offset of a row whose field is a text */
#define SOURCE(member) FIELD(ht_source_options, member)
#define OUTPUT(member) FIELD(ht_output_options, member)

/* ---- Any table ---- */

static bool refuse_value(const ht_key *key, const char *advice, GError **error)
{
    g_autofree char *shown = ht_text_excerpt(key->value);
    return ht_refuse(error, key->where, "%s = %s: %s", key->name, shown, advice);
}

/* Returns NULL if the key is absent or `auto`, so that an override can restore the default. */
static const ht_key *find_chosen(const ht_section *section, const char *name)
{
    const ht_key *key = ht_section_find(section, name);
    return key && g_ascii_strcasecmp(key->value, "auto") != 0 ? key : NULL;
}

static bool parse_plain(const ht_section *section, const field *row, void *options, GError **error)
{
    double number = 0;
    if (!ht_section_number(section, &row->key, &number, error))
        return false;
    void *at = (char *)options + row->offset;
    if (row->type == IS_DOUBLE)
        *(double *)at = number;
    else if (row->type == IS_BOOL)
        *(bool *)at = number != 0;
    else
        *(int *)at = row->values ? row->values[(int)number] : (int)number;
    return true;
}

/* `others` lists the keys that the caller reads itself. */
static bool parse_fields(const ht_section *section, const field *rows, size_t count,
                         const char *others, void *options, GError **error)
{
    g_autoptr(GArray) keys = g_array_new(TRUE, TRUE, sizeof(ht_param));
    for (const field *row = rows; row < rows + count; row++)
        if (row->key.name)
            g_array_append_val(keys, row->key);
    if (!ht_section_check_keys(section, (const ht_param *)keys->data, others, error))
        return false;
    for (const field *row = rows; row < rows + count; row++)
        if (row->key.name && !row->parse && find_chosen(section, row->key.name) &&
            !parse_plain(section, row, options, error))
            return false;
    for (const field *row = rows; row < rows + count; row++) {
        const ht_key *key = row->parse ? find_chosen(section, row->key.name) : NULL;
        if (key && !row->parse(section, key, options, error))
            return false;
    }
    return true;
}

static void digest_fields(GChecksum *sum, const field *rows, size_t count, const void *options)
{
    for (const field *row = rows; row < rows + count; row++) {
        if (row->offset == NO_NUMBER)
            continue;
        const void *at = (const char *)options + row->offset;
        HT_DIGEST(sum, row->type == IS_DOUBLE ? *(const double *)at
                       : row->type == IS_BOOL ? *(const bool *)at
                                              : *(const int *)at);
    }
}

static bool parse_nodata(const ht_section *section, const ht_key *key, ht_nodata_choice *choice,
                         double *nodata, GError **error)
{
    if (g_ascii_strcasecmp(key->value, "none") == 0) {
        *choice = HT_NODATA_NONE;
        return true;
    }
    *choice = HT_NODATA_VALUE;
    char *end = NULL;
    *nodata = g_ascii_strtod(key->value, &end);
    if (end != key->value && !*end)
        return true;
    if (g_ascii_isalpha(*key->value))
        return refuse_value(key, "use a number, nan or none", error);
    return ht_section_number(section, &(ht_param){.name = "nodata"}, nodata, error);
}

/* For the keys `scale` and `offset`. */
static bool parse_packing(const ht_key *key, ht_band_list *scale, ht_band_list *offset,
                          GError **error)
{
    ht_band_list *list = g_str_equal(key->name, "scale") ? scale : offset;
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &(ht_param){.name = key->name, .kind = HT_LIST}, &arg, error))
        return false;
    *list = (ht_band_list){g_memdup2(arg.numbers, arg.count * sizeof(double)), (int)arg.count};
    for (int i = 0; list == scale && i < list->count; i++)
        if (list->numbers[i] == 0)
            return refuse_value(key, "a scale cannot be 0", error);
    return true;
}

/* Reads digits and the blanks around them. Returns 0 if there are no digits, or too many. */
static int64_t take_count(const char **text)
{
    *text += strspn(*text, " \t");
    size_t digits = strspn(*text, G_CSET_DIGITS);
    int64_t count = digits > 0 && digits < 16 ? g_ascii_strtoll(*text, NULL, 10) : 0;
    *text += digits + strspn(*text + digits, " \t");
    return count;
}

/* ---- [source] ---- */

static bool parse_source_nodata(const ht_section *section, const ht_key *key, void *into,
                                GError **error)
{
    ht_source_options *options = into;
    return parse_nodata(section, key, &options->nodata_choice, &options->nodata, error);
}

static bool parse_page_range(const char *text, ht_page_range *range)
{
    range->first = range->last = take_count(&text);
    if (*text == '-' || g_str_has_prefix(text, "\u2013")) {
        text = g_utf8_next_char(text);
        range->last = *text ? take_count(&text) : INT64_MAX;
    }
    return !*text && range->first >= 1 && range->last >= range->first;
}

static bool parse_pages(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                        GError **error)
{
    ht_source_options *options = into;
    if (g_ascii_strcasecmp(key->value, "all") == 0)
        return true;
    g_auto(GStrv) ranges = ht_names_split(key->value);
    options->page_range_count = (int)g_strv_length(ranges);
    options->pages = g_new0(ht_page_range, options->page_range_count);
    bool good = options->page_range_count > 0;
    for (int i = 0; good && i < options->page_range_count; i++)
        good = parse_page_range(ranges[i], &options->pages[i]);
    return good || refuse_value(key, "list pages, counted from 1, as in 1, 3-5, 8-", error);
}

static bool parse_source_packing(const ht_section *section G_GNUC_UNUSED, const ht_key *key,
                                 void *into, GError **error)
{
    ht_source_options *options = into;
    if (options->unscale == HT_NEVER)
        return refuse_value(key, "unscale = no would ignore it; leave one of them out", error);
    return parse_packing(key, &options->scale, &options->offset, error);
}

/* Accepts each of t, z and c at most once. They may be followed by YX or YXS, so that the axes that
 * tifffile prints for a file can be pasted in. */
static bool parse_order(const char *text, char order[4])
{
    g_autofree char *letters = g_ascii_strup(text, -1);
    size_t count = strspn(letters, "TZC");
    const char *rest = letters + count;
    for (size_t i = 1; i < count; i++)
        if (memchr(letters, letters[i], i))
            return false;
    if (count == 0 || (*rest && !g_str_equal(rest, "YX") && !g_str_equal(rest, "YXS")))
        return false;
    g_strlcpy(order, letters, count + 1);
    return true;
}

/* The count of pages implies the size of one axis, so keys must give the sizes of the others. */
static bool check_sizes(const ht_section *section, const ht_source_options *options, GError **error)
{
    bool has_c = strchr(options->order, 'C'), has_z = strchr(options->order, 'Z');
    bool has_t = strchr(options->order, 'T');
    bool lacks_channels = has_c && !options->channels, lacks_slices = has_z && !options->slices;
    if (options->channels > (*options->order ? 1 : 0) && !has_c)
        return refuse_value(ht_section_find(section, "channels"),
                            "say where they lie among the pages, as with axes = tc", error);
    if (options->slices && !has_z)
        return refuse_value(ht_section_find(section, "slices"),
                            "say where they lie among the pages, as with axes = tz", error);
    if (has_t + lacks_channels + lacks_slices <= 1)
        return true;
    const char *advice = !lacks_slices     ? "say how many channels there are, as with channels = 2"
                         : !lacks_channels ? "say how many slices there are, as with slices = 10"
                         : has_t           ? "give `channels` and `slices` too"
                                           : "give `channels` or `slices` too";
    return refuse_value(ht_section_find(section, "axes"), advice, error);
}

static bool parse_axes(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                       GError **error)
{
    ht_source_options *options = into;
    if (g_ascii_strcasecmp(key->value, "none") == 0)
        options->axes = HT_PAGES_APART;
    else if (!parse_order(key->value, options->order))
        return refuse_value(
            key, "use auto, none, or some of t, z and c with the slowest first, as in tzc", error);
    else if (!options->channels && !options->slices && g_str_equal(options->order, "Z"))
        options->axes = HT_PAGES_Z;
    else if (!options->channels && g_str_equal(options->order, "T"))
        options->axes = HT_PAGES_T;
    else
        options->axes = HT_PAGES_ORDERED;
    return true;
}

static bool parse_text(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                       GError **error)
{
    ht_source_options *options = into;
    char **text = g_str_equal(key->name, "crs")     ? &options->crs
                  : g_str_equal(key->name, "layer") ? &options->layer
                                                    : &options->attribute;
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &(ht_param){.name = key->name, .kind = HT_TEXT}, &arg, error))
        return false;
    *text = g_strdup(arg.text);
    return true;
}

static const ht_param lengths = {.kind = HT_LIST, .quantity = HT_METRES};

static bool parse_pixel_size(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                             GError **error)
{
    double *size = ((ht_source_options *)into)->pixel_size;
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &lengths, &arg, error))
        return false;
    bool is_sound = arg.dimensions && arg.count <= 3;
    for (int axis = 0; is_sound && axis < MAX(arg.count, 2); axis++)
        is_sound = isnormal(size[axis] = arg.numbers[MIN(axis, arg.count - 1)]) && size[axis] > 0;
    return is_sound || refuse_value(key,
                                    "give lengths above 0 with their unit: one as 0.1um, or those "
                                    "along x, y and z as 0.1, 0.1, 0.5 um",
                                    error);
}

static bool parse_frame_interval(const ht_section *section G_GNUC_UNUSED, const ht_key *key,
                                 void *into, GError **error)
{
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &(ht_param){.quantity = HT_DURATION}, &arg, error))
        return false;
    ((ht_source_options *)into)->frame_interval = arg.number;
    return (arg.dimensions && isnormal(arg.number)) ||
           refuse_value(key, "give a time above 0 with its unit, as 50ms or 2 min", error);
}

static bool parse_resolution(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                             GError **error)
{
    ht_source_options *options = into;
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &lengths, &arg, error))
        return false;
    options->resolution_in_metres = arg.dimensions;
    if (arg.count < 1 || arg.count > 2 || arg.numbers[0] <= 0 || arg.numbers[arg.count - 1] <= 0)
        return refuse_value(key, "give the size of a pixel, or its width and height, above 0",
                            error);
    options->resolution[0] = arg.numbers[0];
    options->resolution[1] = arg.numbers[arg.count - 1];
    return true;
}

static bool parse_like(const ht_section *section, const ht_key *key, void *into, GError **error)
{
    ht_source_options *options = into;
    options->like_source = true;
    if (g_str_equal(section->name, "source"))
        return refuse_value(key, "only a further input can take the grid of the main one", error);
    if (g_ascii_strcasecmp(key->value, "source") != 0)
        return refuse_value(key, "use source, the main input", error);
    return (!options->crs && !options->resolution[0]) ||
           refuse_value(key, "it sets the whole grid, so leave out `crs` and `resolution`", error);
}

static const int whens[] = {HT_NEVER, HT_ALWAYS};

static const field source_fields[] = {
    {SOURCE(nodata_choice), {.name = "nodata"}, .parse = parse_source_nodata},
    {SOURCE(nodata)},
    {SOURCE(white), {.name = "white", .min = 1e-30, .max = INFINITY}},
    {SOURCE(unscale), {.name = "unscale", .kind = HT_FLAG}, whens},
    {SOURCE(orient), {.name = "orient", .kind = HT_FLAG}, whens},
    {SOURCE(page_range_count), {.name = "pages"}, .parse = parse_pages},
    {SOURCE(axes), {.name = "axes"}, .parse = parse_axes},
    {SOURCE(level), {.name = "level", .kind = HT_INTEGER, .max = 1000}},
    {SOURCE(palette), {.name = "palette", .kind = HT_CHOICE, .choices = "auto, index, rgb"}},
    {SOURCE(scale.count), {.name = "scale"}, .parse = parse_source_packing},
    {SOURCE(offset.count), {.name = "offset"}, .parse = parse_source_packing},
    {SOURCE(channels), {.name = "channels", .kind = HT_INTEGER, .min = 1, .max = 4096}},
    {SOURCE(slices), {.name = "slices", .kind = HT_INTEGER, .min = 1, .max = INT32_MAX}},
    {SOURCE(join), {.name = "join", .kind = HT_CHOICE, .choices = "none, mosaic, z, t, bands"}},
    {SOURCE(skip_missing), {.name = "missing", .kind = HT_CHOICE, .choices = "refuse, skip"}},
    {.offset = NO_NUMBER, .key = {.name = "crs"}, .parse = parse_text},
    {SOURCE(resolution[0]), {.name = "resolution"}, .parse = parse_resolution},
    {SOURCE(resolution[1])},
    {SOURCE(resolution_in_metres)},
    {SOURCE(pixel_size[0]), {.name = "pixel_size"}, .parse = parse_pixel_size},
    {SOURCE(pixel_size[1])},
    {SOURCE(pixel_size[2])},
    {SOURCE(frame_interval), {.name = "frame_interval"}, .parse = parse_frame_interval},
    {SOURCE(kernel),
     {.name = "kernel",
      .kind = HT_CHOICE,
      .choices = "auto, nearest, linear, cubic, lanczos, area, mode"}},
    {SOURCE(like_source), {.name = "like"}, .parse = parse_like},
    {.offset = NO_NUMBER, .key = {.name = "layer"}, .parse = parse_text},
    {.offset = NO_NUMBER, .key = {.name = "attribute"}, .parse = parse_text},
};

bool ht_source_keys_parse(const ht_section *section, ht_source_options *options, GError **error)
{
    const char *others = g_str_equal(section->name, "source") ? "" : "file";
    *options = (ht_source_options){0};
    return parse_fields(section, source_fields, G_N_ELEMENTS(source_fields), others, options,
                        error) &&
           check_sizes(section, options, error);
}

/* A row holds one number, so a field that is a text or a list is also named in these two. */
void ht_source_keys_digest(GChecksum *sum, const ht_source_options *options)
{
    digest_fields(sum, source_fields, G_N_ELEMENTS(source_fields), options);
    ht_digest_text(sum, options->order);
    ht_digest_text(sum, options->crs);
    ht_digest_text(sum, options->layer);
    ht_digest_text(sum, options->attribute);
    ht_digest_numbers(sum, options->scale.numbers, options->scale.count);
    ht_digest_numbers(sum, options->offset.numbers, options->offset.count);
    for (int i = 0; i < options->page_range_count; i++)
        HT_DIGEST(sum, (double)options->pages[i].first, (double)options->pages[i].last);
}

void ht_source_keys_clear(ht_source_options *options)
{
    g_free(options->crs);
    g_free(options->layer);
    g_free(options->attribute);
    g_free(options->pages);
    g_free(options->scale.numbers);
    g_free(options->offset.numbers);
}

/* ---- [output] ---- */

static bool parse_output_nodata(const ht_section *section, const ht_key *key, void *into,
                                GError **error)
{
    ht_output_options *options = into;
    return parse_nodata(section, key, &options->nodata_choice, &options->nodata, error);
}

static bool parse_type(const ht_section *section, const ht_key *key, void *into, GError **error)
{
    static const char names[] =
        "auto, bit, uint8, int8, uint16, int16, uint32, int32, float32, float16, float64";
    static const ht_type types[] = {0,          HT_UINT8,   HT_UINT8,  HT_INT8,
                                    HT_UINT16,  HT_INT16,   HT_UINT32, HT_INT32,
                                    HT_FLOAT32, HT_FLOAT16, HT_FLOAT64};
    const ht_param param = {.name = key->name, .kind = HT_CHOICE, .choices = names};
    ht_output_options *options = into;
    double choice = 0;
    if (!ht_section_number(section, &param, &choice, error))
        return false;
    options->type = types[(int)choice];
    options->bit = choice == 1;
    return true;
}

static bool is_tile_side(int64_t side)
{
    return side > 0 && side <= LARGEST_TILE && side % TILE_MULTIPLE == 0;
}

static bool parse_tile(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                       GError **error)
{
    ht_output_options *options = into;
    options->strips = g_ascii_strcasecmp(key->value, "strips") == 0;
    if (options->strips)
        return true;
    const char *text = key->value;
    int64_t width = take_count(&text), height = width;
    if (g_ascii_tolower(*text) == 'x' || g_str_has_prefix(text, "×")) {
        text = g_utf8_next_char(text);
        height = take_count(&text);
    }
    if (*text || !is_tile_side(width) || !is_tile_side(height))
        return refuse_value(
            key, "use strips, or a multiple of 16 up to 32768, as in 256 or 512x256", error);
    options->tile_width = (int)width;
    options->tile_height = (int)height;
    return true;
}

static bool parse_output_packing(const ht_section *section G_GNUC_UNUSED, const ht_key *key,
                                 void *into, GError **error)
{
    ht_output_options *options = into;
    return parse_packing(key, &options->scale, &options->offset, error);
}

static bool parse_labels(const ht_section *section G_GNUC_UNUSED, const ht_key *key, void *into,
                         GError **error)
{
    ht_output_options *options = into;
    if (g_str_equal(key->name, "palette"))
        return ht_palette_list_parse(key, &options->palette, error);
    return ht_text_list_parse(
        key, g_str_equal(key->name, "names") ? &options->names : &options->unit, error);
}

/* Refuses the key `name`, which cannot go with `other`. */
static bool clash(const ht_section *section, const char *name, const char *other,
                  const char *advice, GError **error)
{
    const ht_key *key = ht_section_find(section, name), *with = ht_section_find(section, other);
    if (!with)
        return refuse_value(key, advice, error);
    return ht_refuse(error, key->where, "%s = %s cannot go with %s = %s (%s); %s", name, key->value,
                     other, with->value, with->where, advice);
}

static bool check_codec(const ht_section *section, const ht_output_options *options, GError **error)
{
    ht_compression codec = options->compression;
    bool lossy = codec == HT_COMPRESSION_JPEG || codec == HT_COMPRESSION_WEBP;
    int top_level = codec == HT_COMPRESSION_DEFLATE                                ? 12
                    : codec == HT_COMPRESSION_LZMA                                 ? 9
                    : codec == HT_COMPRESSION_ZSTD || codec == HT_COMPRESSION_AUTO ? 22
                                                                                   : 0;
    if (options->level > top_level)
        return clash(section, "level", "compression",
                     "level is for deflate (1 to 12), zstd (1 to 22) and lzma (1 to 9)", error);
    if (options->quality && !lossy)
        return clash(section, "quality", "compression", "quality is for jpeg and webp", error);
    if (options->predictor > HT_PREDICTOR_NONE && !top_level && codec != HT_COMPRESSION_LZW)
        return clash(section, "predictor", "compression",
                     "a predictor is for lzw, deflate, zstd and lzma", error);
    if (options->type && lossy && (options->type != HT_UINT8 || options->bit))
        return clash(section, "compression", "type", "jpeg and webp need type = uint8", error);
    if (options->type && codec == HT_COMPRESSION_G4 && !options->bit)
        return clash(section, "compression", "type", "g4 needs type = bit", error);
    return true;
}

static bool holds_nodata(const ht_output_options *options)
{
    double nodata = options->nodata;
    if (options->bit)
        return nodata == 0 || nodata == 1;
    if (ht_facts(options->type)->is_float)
        return !isfinite(nodata) || fabs(nodata) <= ht_facts(options->type)->highest * (1 + 1e-6);
    return ht_sample_round(options->type, nodata) == nodata;
}

static bool check_layout(const ht_section *section, const ht_output_options *options,
                         GError **error)
{
    if (options->type && options->predictor == HT_PREDICTOR_FLOAT &&
        !ht_facts(options->type)->is_float)
        return clash(section, "predictor", "type", "predictor 3 is for floats", error);
    if (options->bit && options->predictor > HT_PREDICTOR_NONE)
        return clash(section, "predictor", "type", "a predictor needs 8 bits or more", error);
    if (options->type && options->nodata_choice == HT_NODATA_VALUE && !holds_nodata(options))
        return clash(section, "nodata", "type", "use a value that the type can hold", error);
    if (options->strips && options->pyramid == HT_PYRAMID_COG)
        return clash(section, "tile", "pyramid", "a COG is tiled", error);
    if (options->pyramid_kernel && options->no_pyramid)
        return clash(section, "pyramid_kernel", "pyramid", "it needs pyramid = cog or subifd",
                     error);
    return true;
}

static bool check_packing(const ht_section *section, const ht_output_options *options,
                          GError **error)
{
    const char *key = options->scale.count ? "scale" : options->offset.count ? "offset" : NULL;
    if (key && options->rescale)
        return clash(section, key, "rescale", "each says how values are stored, so keep one",
                     error);
    return !key || !options->bit ||
           clash(section, key, "type", "bits cannot hold packed values", error);
}

static const int bigtiffs[] = {HT_BIGTIFF_AUTO, HT_BIGTIFF_YES, HT_BIGTIFF_NO, HT_BIGTIFF_YES,
                               HT_BIGTIFF_NO};

/* A row with no `values` lists its choices in the order of the field's enumeration. */
static const field output_fields[] = {
    {OUTPUT(type), {.name = "type"}, .parse = parse_type},
    {OUTPUT(bit)},
    {OUTPUT(rescale), {.name = "rescale", .kind = HT_FLAG}},
    {OUTPUT(compression),
     {.name = "compression",
      .kind = HT_CHOICE,
      .choices = "auto, none, lzw, deflate, zstd, packbits, jpeg, webp, lzma, lerc, g4"}},
    {OUTPUT(level), {.name = "level", .kind = HT_INTEGER, .min = 1, .max = 22}},
    {OUTPUT(quality), {.name = "quality", .kind = HT_INTEGER, .min = 1, .max = 100}},
    {OUTPUT(predictor), {.name = "predictor", .kind = HT_CHOICE, .choices = "auto, none, 2, 3"}},
    {OUTPUT(tile_width), {.name = "tile"}, .parse = parse_tile},
    {OUTPUT(tile_height)},
    {OUTPUT(strips)},
    {OUTPUT(pyramid), {.name = "pyramid", .kind = HT_CHOICE, .choices = "none, cog, subifd"}},
    {OUTPUT(no_pyramid)},
    {OUTPUT(pyramid_kernel),
     {.name = "pyramid_kernel", .kind = HT_CHOICE, .choices = "auto, area, nearest"}},
    {OUTPUT(bigtiff),
     {.name = "bigtiff", .kind = HT_CHOICE, .choices = "auto, yes, no, true, false"},
     bigtiffs},
    {OUTPUT(nodata_choice), {.name = "nodata"}, .parse = parse_output_nodata},
    {OUTPUT(nodata)},
    {OUTPUT(metadata), {.name = "metadata", .kind = HT_CHOICE, .choices = "all, essential"}},
    {OUTPUT(split), {.name = "split", .kind = HT_CHOICE, .choices = "none, inputs"}},
    {OUTPUT(names.count), {.name = "names"}, .parse = parse_labels},
    {OUTPUT(unit.count), {.name = "unit"}, .parse = parse_labels},
    {OUTPUT(scale.count), {.name = "scale"}, .parse = parse_output_packing},
    {OUTPUT(offset.count), {.name = "offset"}, .parse = parse_output_packing},
    {OUTPUT(palette.count), {.name = "palette"}, .parse = parse_labels},
    {OUTPUT(palette.numbered)},
};

bool ht_output_keys_parse(const ht_section *section, ht_output_options *options, GError **error)
{
    *options = (ht_output_options){0};
    if (!parse_fields(section, output_fields, G_N_ELEMENTS(output_fields), "input", options, error))
        return false;
    options->no_pyramid = !options->pyramid && find_chosen(section, "pyramid");
    return check_codec(section, options, error) && check_layout(section, options, error) &&
           check_packing(section, options, error);
}

void ht_output_keys_digest(GChecksum *sum, const ht_output_options *options)
{
    digest_fields(sum, output_fields, G_N_ELEMENTS(output_fields), options);
    for (int i = 0; i < options->names.count; i++)
        ht_digest_text(sum, options->names.texts[i]);
    for (int i = 0; i < options->unit.count; i++)
        ht_digest_text(sum, options->unit.texts[i]);
    ht_digest_numbers(sum, options->scale.numbers, options->scale.count);
    ht_digest_numbers(sum, options->offset.numbers, options->offset.count);
    for (int i = 0; i < options->palette.count; i++) {
        const ht_palette_entry *entry = &options->palette.entries[i];
        HT_DIGEST(sum, entry->value, entry->colour[0], entry->colour[1], entry->colour[2]);
    }
}

void ht_output_keys_clear(ht_output_options *options)
{
    ht_text_list_clear(&options->names);
    ht_text_list_clear(&options->unit);
    g_free(options->scale.numbers);
    g_free(options->offset.numbers);
    g_free(options->palette.entries);
}
