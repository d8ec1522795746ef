#include "pipeline/file_keys.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "text/value.h"
#include "text/words.h"

enum { TILE_MULTIPLE = 16, LARGEST_TILE = 32768 };

static bool refuse_value(const ht_key *key, const char *advice, GError **error)
{
    g_autofree char *shown = ht_text_excerpt(key->value);
    return ht_refuse(error, key->where, "%s = %s: %s", key->name, shown, advice);
}

/* NULL if the key is absent or `auto`, which lets an override bring the default back. */
static const ht_key *find_chosen(const ht_section *section, const char *name)
{
    const ht_key *key = ht_section_find(section, name);
    return key && g_ascii_strcasecmp(key->value, "auto") != 0 ? key : NULL;
}

static bool parse_numbers(const ht_section *section, const ht_param *params, double *numbers,
                          GError **error)
{
    for (int i = 0; params[i].name; i++)
        if (find_chosen(section, params[i].name) &&
            !ht_section_number(section, &params[i], &numbers[i], error))
            return false;
    return true;
}

static bool parse_nodata(const ht_section *section, ht_nodata_choice *choice, double *nodata,
                         GError **error)
{
    const ht_key *key = find_chosen(section, "nodata");
    if (!key)
        return true;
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

/* Reads digits and the blanks around them. 0 if there are none, or too many. */
static int64_t take_count(const char **text)
{
    *text += strspn(*text, " \t");
    size_t digits = strspn(*text, G_CSET_DIGITS);
    int64_t count = digits > 0 && digits < 16 ? g_ascii_strtoll(*text, NULL, 10) : 0;
    *text += digits + strspn(*text + digits, " \t");
    return count;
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

static bool parse_pages(const ht_section *section, ht_source_options *options, GError **error)
{
    const ht_key *key = ht_section_find(section, "pages");
    if (!key || g_ascii_strcasecmp(key->value, "all") == 0)
        return true;
    g_auto(GStrv) ranges = ht_names_split(key->value);
    options->page_range_count = (int)g_strv_length(ranges);
    options->pages = g_new0(ht_page_range, options->page_range_count);
    bool good = options->page_range_count > 0;
    for (int i = 0; good && i < options->page_range_count; i++)
        good = parse_page_range(ranges[i], &options->pages[i]);
    return good || refuse_value(key, "list pages, counted from 1, as in 1, 3-5, 8-", error);
}

static bool parse_when(const ht_section *section, const char *name, ht_when *when, GError **error)
{
    double yes = 0;
    if (!find_chosen(section, name))
        return true;
    if (!ht_section_number(section, &(ht_param){.name = name, .kind = HT_FLAG}, &yes, error))
        return false;
    *when = yes ? HT_ALWAYS : HT_NEVER;
    return true;
}

static bool parse_band_list(const ht_section *section, const char *name, ht_when unscale,
                            ht_band_list *list, GError **error)
{
    const ht_key *key = find_chosen(section, name);
    if (!key)
        return true;
    if (unscale == HT_NEVER)
        return refuse_value(key, "unscale = no would ignore it; leave one of them out", error);
    g_auto(ht_arg) arg = {0};
    if (!ht_key_parse(key, &(ht_param){.name = name, .kind = HT_LIST}, &arg, error))
        return false;
    *list = (ht_band_list){g_memdup2(arg.numbers, arg.count * sizeof(double)), (int)arg.count};
    for (int i = 0; i < list->count && g_str_equal(name, "scale"); i++)
        if (list->numbers[i] == 0)
            return refuse_value(key, "a scale cannot be 0", error);
    return true;
}

/* Each of t, z and c at most once. tifffile's axes go on with those of a page, which may follow. */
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

/* The count of pages gives the size of one axis, and the keys must give the others. */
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

static bool parse_axes(const ht_section *section, ht_source_options *options, GError **error)
{
    const ht_key *key = find_chosen(section, "axes");
    if (key && g_ascii_strcasecmp(key->value, "none") == 0)
        options->axes = HT_PAGES_APART;
    else if (key && !parse_order(key->value, options->order))
        return refuse_value(
            key, "use auto, none, or some of t, z and c with the slowest first, as in tzc", error);
    else if (key)
        options->axes = HT_PAGES_ORDERED;
    if (!options->channels && !options->slices && g_str_equal(options->order, "Z"))
        options->axes = HT_PAGES_Z;
    if (!options->channels && g_str_equal(options->order, "T"))
        options->axes = HT_PAGES_T;
    return check_sizes(section, options, error);
}

bool ht_source_keys_parse(const ht_section *section, ht_source_options *options, GError **error)
{
    enum { WHITE, CHANNELS, SLICES, LEVEL, PALETTE, COUNT };
    static const ht_param params[COUNT + 1] = {
        [WHITE] = {.name = "white", .min = 1e-30, .max = INFINITY},
        [CHANNELS] = {.name = "channels", .kind = HT_INTEGER, .min = 1, .max = 4096},
        [SLICES] = {.name = "slices", .kind = HT_INTEGER, .min = 1, .max = INT32_MAX},
        [LEVEL] = {.name = "level", .kind = HT_INTEGER, .max = 1000},
        [PALETTE] = {.name = "palette", .kind = HT_CHOICE, .choices = "auto, index, rgb"},
    };
    g_autofree char *others =
        g_strconcat("nodata, pages, axes, unscale, scale, offset, orient",
                    g_str_equal(section->name, "source") ? "" : ", file", NULL);
    double numbers[COUNT] = {0};
    if (!ht_section_check_keys(section, params, others, error) ||
        !parse_numbers(section, params, numbers, error))
        return false;
    *options = (ht_source_options){.white = numbers[WHITE],
                                   .channels = (int)numbers[CHANNELS],
                                   .slices = (int)numbers[SLICES],
                                   .level = (int)numbers[LEVEL],
                                   .palette = (ht_palette_use)numbers[PALETTE]};
    return parse_nodata(section, &options->nodata_choice, &options->nodata, error) &&
           parse_pages(section, options, error) && parse_axes(section, options, error) &&
           parse_when(section, "orient", &options->orient, error) &&
           parse_when(section, "unscale", &options->unscale, error) &&
           parse_band_list(section, "scale", options->unscale, &options->scale, error) &&
           parse_band_list(section, "offset", options->unscale, &options->offset, error);
}

static bool is_tile_side(int64_t side)
{
    return side > 0 && side <= LARGEST_TILE && side % TILE_MULTIPLE == 0;
}

static bool parse_tile(const ht_section *section, ht_output_options *options, GError **error)
{
    const ht_key *key = find_chosen(section, "tile");
    if (!key)
        return true;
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
    if (options->pyramid_kernel && !options->pyramid)
        return clash(section, "pyramid_kernel", "pyramid", "it needs pyramid = cog or subifd",
                     error);
    return true;
}

bool ht_output_keys_parse(const ht_section *section, ht_output_options *options, GError **error)
{
    enum {
        TYPE,
        RESCALE,
        COMPRESSION,
        LEVEL,
        QUALITY,
        PREDICTOR,
        PYRAMID,
        KERNEL,
        BIGTIFF,
        METADATA,
        COUNT
    };
    /* Choices are in the order of their enumerations, and types in that of `types`. */
    static const ht_param params[COUNT + 1] = {
        [TYPE] = {.name = "type",
                  .kind = HT_CHOICE,
                  .choices = "auto, bit, uint8, int8, uint16, int16, uint32, int32, float32, "
                             "float16, float64"},
        [RESCALE] = {.name = "rescale", .kind = HT_FLAG},
        [COMPRESSION] =
            {.name = "compression",
             .kind = HT_CHOICE,
             .choices = "auto, none, lzw, deflate, zstd, packbits, jpeg, webp, lzma, lerc, g4"},
        [LEVEL] = {.name = "level", .kind = HT_INTEGER, .min = 1, .max = 22},
        [QUALITY] = {.name = "quality", .kind = HT_INTEGER, .min = 1, .max = 100},
        [PREDICTOR] = {.name = "predictor", .kind = HT_CHOICE, .choices = "auto, none, 2, 3"},
        [PYRAMID] = {.name = "pyramid", .kind = HT_CHOICE, .choices = "none, cog, subifd"},
        [KERNEL] = {.name = "pyramid_kernel", .kind = HT_CHOICE, .choices = "auto, area, nearest"},
        [BIGTIFF] = {.name = "bigtiff", .kind = HT_CHOICE, .choices = "auto, yes, no, true, false"},
        [METADATA] = {.name = "metadata", .kind = HT_CHOICE, .choices = "all, essential"},
    };
    static const ht_type types[] = {0,          HT_UINT8,   HT_UINT8,  HT_INT8,
                                    HT_UINT16,  HT_INT16,   HT_UINT32, HT_INT32,
                                    HT_FLOAT32, HT_FLOAT16, HT_FLOAT64};
    static const ht_bigtiff bigtiffs[] = {HT_BIGTIFF_AUTO, HT_BIGTIFF_YES, HT_BIGTIFF_NO,
                                          HT_BIGTIFF_YES, HT_BIGTIFF_NO};
    double numbers[COUNT] = {0};
    if (!ht_section_check_keys(section, params, "input, tile, nodata", error) ||
        !parse_numbers(section, params, numbers, error))
        return false;
    *options = (ht_output_options){.type = types[(int)numbers[TYPE]],
                                   .bit = numbers[TYPE] == 1,
                                   .rescale = numbers[RESCALE] != 0,
                                   .compression = (ht_compression)numbers[COMPRESSION],
                                   .level = (int)numbers[LEVEL],
                                   .quality = (int)numbers[QUALITY],
                                   .predictor = (ht_predictor)numbers[PREDICTOR],
                                   .pyramid = (ht_pyramid)numbers[PYRAMID],
                                   .pyramid_kernel = (ht_shrink)numbers[KERNEL],
                                   .bigtiff = bigtiffs[(int)numbers[BIGTIFF]],
                                   .metadata = (ht_metadata_choice)numbers[METADATA]};
    return parse_tile(section, options, error) &&
           parse_nodata(section, &options->nodata_choice, &options->nodata, error) &&
           check_codec(section, options, error) && check_layout(section, options, error);
}
