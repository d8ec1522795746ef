/* Zarr 2 states the type, order and compressor in keys of their own. Zarr 3 has a chain of codecs,
 * of which this takes any transposes, then `bytes`, at most one compressor, and then `crc32c`; or
 * else `sharding_indexed` alone, with such a chain inside it. Whatever is not understood is an
 * error, since to skip it would give wrong samples. */
#include "formats/zarr/read/array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/region.h"
#include "base/type.h"
#include "codec/blosc.h"
#include "formats/zarr/store.h"
#include "io/url.h"
#include "text/words.h"

#define MOST_SIDE 0x1p40
#define MOST_SAMPLES 0x1p56
enum { MOST_CHUNKS_PER_SHARD = 1 << 20 };

static bool fail_as_invalid(const char *key, GError **error)
{
    return ht_fail(error, HT_FAILED, "the array's \"%s\" is missing or not valid", key);
}

static bool fail_as_unknown(const char *what, const char *name, GError **error)
{
    g_autofree char *shown = ht_text_excerpt(name ? name : "?");
    return ht_fail(error, HT_FAILED, "the array has the %s \"%s\", which halotile cannot read",
                   what, shown);
}

/* Zarr 3 writes a codec or another extension as {"name": ...}, or as its bare name. */
static const char *name_of(const json_t *extension)
{
    return json_is_string(extension) ? json_string_value(extension)
                                     : ht_zarr_text(extension, "name");
}

static json_t *setting(const json_t *extension, const char *key)
{
    return json_object_get(json_object_get(extension, "configuration"), key);
}

static bool is_named(const json_t *extension, const char *name)
{
    return g_strcmp0(name_of(extension), name) == 0;
}

/* Reads a list of `rank` positive integers. */
static bool parse_sizes(const json_t *list, int rank, int64_t *sizes)
{
    double product = 1;
    for (int i = 0; i < rank; i++) {
        double size = json_number_value(json_array_get(list, i));
        if (size < 1 || size > MOST_SIDE || size != rint(size))
            return false;
        sizes[i] = (int64_t)size;
        product *= size;
    }
    return json_array_size(list) == (size_t)rank && product <= MOST_SAMPLES;
}

bool ht_zarr_array_measure(ht_zarr_array *array, const ht_zarr_node *node, GError **error)
{
    const json_t *shape = json_object_get(node->header, "shape");
    size_t rank = json_array_size(shape);
    *array = (ht_zarr_array){.node = node, .rank = (int)rank};
    if (!node->is_array)
        return ht_fail(error, HT_FAILED, "it is a group, where an array should be");
    if (json_is_array(shape) && (rank < 2 || rank > HT_ZARR_MOST_DIMENSIONS))
        return ht_fail(error, HT_FAILED, "the array has %zu dimension%s, so it is not an image",
                       rank, rank == 1 ? "" : "s");
    return (rank && parse_sizes(shape, array->rank, array->shape)) ||
           ht_fail(error, HT_FAILED, "the array's \"shape\" is empty, too large or not valid");
}

/* ---- Samples ---- */

/* Zarr 3 names a type as halotile does. Zarr 2 has NumPy's codes, such as "<u2". */
static bool parse_type(ht_zarr_array *array, const char *name, GError **error)
{
    bool is_code = array->node->version == 2 && name && *name && strchr("<>|", *name);
    array->coding.big_endian = is_code && *name == '>';
    array->boolean = g_strcmp0(is_code ? name + 1 : name, is_code ? "b1" : "bool") == 0;
    array->type = HT_UINT8;
    for (ht_type type = HT_UINT8; type <= HT_FLOAT64 && name && !array->boolean; type++) {
        const ht_type_facts *facts = ht_facts(type);
        const char code[] = {*facts->name, (char)('0' + facts->bytes), '\0'};
        array->type = type;
        if (g_str_equal(name + is_code, is_code ? code : facts->name))
            return true;
    }
    return array->boolean || fail_as_unknown("data type", name, error);
}

static bool parse_fill(ht_zarr_array *array, GError **error)
{
    const json_t *value = json_object_get(array->node->header, "fill_value");
    const char *text = json_string_value(value);
    int bytes = ht_facts(array->type)->bytes;
    double number = json_is_true(value);
    guint64 bits = 0;
    if (text && g_str_has_prefix(text, "0x") &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &bits, NULL)) {
        memcpy(array->fill, (char *)&bits + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - bytes : 0), bytes);
        return true;
    }
    if (value && !json_is_null(value) && !json_is_boolean(value) &&
        !ht_zarr_number_from(value, &number))
        return fail_as_invalid("fill_value", error);
    ht_sample_set(array->type, array->fill, number);
    return true;
}

/* ---- Codecs ---- */

static bool parse_compressor(ht_zarr_coding *coding, const char *name, GError **error)
{
    static const struct {
        const char *name;
        ht_compression compression;
    } known[] = {{"blosc", HT_COMPRESSION_NONE},
                 {"zstd", HT_COMPRESSION_ZSTD},
                 {"gzip", HT_COMPRESSION_DEFLATE},
                 {"zlib", HT_COMPRESSION_DEFLATE},
                 {"lzma", HT_COMPRESSION_LZMA}};
    /* The Python package writes Zarr 2's compressors into Zarr 3 with this prefix. */
    const char *plain = name && g_str_has_prefix(name, "numcodecs.") ? strchr(name, '.') + 1 : name;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_strcmp0(plain, known[i].name) != 0)
            continue;
        if (coding->compressor || coding->checksum)
            return fail_as_unknown("further compressor", name, error);
        coding->compressor = known[i].name;
        coding->compression = known[i].compression;
        coding->gzip = g_str_equal(known[i].name, "gzip");
        coding->blosc = g_str_equal(known[i].name, "blosc");
        return !coding->blosc || ht_blosc_load(error) ||
               ht_fail_within(error, "the array is compressed with Blosc");
    }
    return fail_as_unknown("codec", name, error);
}

/* Dimension i of the result is dimension order[i] of what comes in. */
static bool parse_transpose(ht_zarr_coding *coding, const json_t *order, int rank, GError **error)
{
    const ht_zarr_coding before = *coding;
    unsigned seen = 0;
    for (int i = 0; i < rank; i++) {
        double from = json_number_value(json_array_get(order, i));
        if (json_array_size(order) != (size_t)rank || from < 0 || from >= rank ||
            seen >> (int)from & 1)
            return fail_as_invalid("transpose", error);
        seen |= 1U << (int)from;
        coding->order[i] = before.order[(int)from];
    }
    return true;
}

/* A `rank` of 0 allows no transpose. */
static bool parse_chain(ht_zarr_coding *coding, const json_t *codecs, int rank, GError **error)
{
    size_t at = 0;
    for (; rank && is_named(json_array_get(codecs, at), "transpose"); at++)
        if (!parse_transpose(coding, setting(json_array_get(codecs, at), "order"), rank, error))
            return false;
    const json_t *codec = json_array_get(codecs, at);
    if (is_named(codec, "sharding_indexed"))
        return ht_fail(error, HT_FAILED,
                       "the array's shards lie inside other codecs, which halotile cannot read");
    if (!is_named(codec, "bytes"))
        return codec ? fail_as_unknown("codec", name_of(codec), error)
                     : fail_as_invalid("codecs", error);
    coding->big_endian = g_strcmp0(json_string_value(setting(codec, "endian")), "big") == 0;
    while ((codec = json_array_get(codecs, ++at))) {
        if (is_named(codec, "crc32c") && !coding->checksum)
            coding->checksum = true;
        else if (!parse_compressor(coding, name_of(codec), error))
            return false;
    }
    return true;
}

/* Until now, `chunk` is the shape of a whole shard. */
static bool parse_shards(ht_zarr_array *array, const json_t *codec, GError **error)
{
    int64_t inner[HT_ZARR_MOST_DIMENSIONS];
    if (!parse_sizes(setting(codec, "chunk_shape"), array->rank, inner))
        return fail_as_invalid("chunk_shape", error);
    for (int i = 0; i < array->rank; i++) {
        if (array->chunk[i] % inner[i])
            return ht_fail(error, HT_FAILED, "the array's chunks do not divide its shards");
        array->per_file[i] = array->chunk[i] / inner[i];
        array->chunks_per_file *= array->per_file[i];
        array->chunk[i] = inner[i];
    }
    if (array->chunks_per_file > MOST_CHUNKS_PER_SHARD)
        return ht_fail(error, HT_FAILED, "%" PRId64 " chunks in a shard are over the limit of 2^20",
                       array->chunks_per_file);
    array->sharded = true;
    array->index_at_start =
        g_strcmp0(json_string_value(setting(codec, "index_location")), "start") == 0;
    return parse_chain(&array->coding, setting(codec, "codecs"), array->rank, error) &&
           parse_chain(&array->index_coding, setting(codec, "index_codecs"), 0, error) &&
           (!array->index_coding.compressor || fail_as_invalid("index_codecs", error));
}

/* ---- The two versions ---- */

static bool parse_separator(ht_zarr_array *array, const json_t *value, char usual, GError **error)
{
    const char *text = json_string_value(value);
    array->separator = (char)(text ? *text : usual);
    return !text || g_str_equal(text, ".") || g_str_equal(text, "/") ||
           fail_as_unknown("separator", text, error);
}

/* Early OME-Zarr has folders of chunks without saying so. Every chunk would then seem absent. */
static char guess_separator(ht_zarr_array *array)
{
    const char *folder = array->node->path;
    if (ht_path_is_url(folder)) {
        array->separator = '/';
        g_autofree char *key = ht_zarr_array_key(array, (int64_t[HT_ZARR_MOST_DIMENSIONS]){0});
        g_autofree char *first = ht_path_join(folder, key);
        g_auto(ht_zarr_range) range = {0};
        return ht_zarr_range_open(&range, first, 0, 1, NULL) && !range.absent ? '/' : '.';
    }
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_ascii_isdigit(*name))
            return strchr(name, '.') ? '.' : '/';
    return '.';
}

static bool parse_version_2(ht_zarr_array *array, const json_t *header, GError **error)
{
    const json_t *compressor = json_object_get(header, "compressor");
    const json_t *filter = json_array_get(json_object_get(header, "filters"), 0);
    const json_t *separator = json_object_get(header, "dimension_separator");
    if (filter)
        return fail_as_unknown("filter", ht_zarr_text(filter, "id"), error);
    if (!parse_sizes(json_object_get(header, "chunks"), array->rank, array->chunk))
        return fail_as_invalid("chunks", error);
    for (int i = 0; i < array->rank && ht_zarr_says(header, "order", "F"); i++)
        array->coding.order[i] = array->rank - 1 - i;
    char usual = (char)(json_is_string(separator) ? '.' : guess_separator(array));
    return parse_type(array, ht_zarr_text(header, "dtype"), error) &&
           parse_separator(array, separator, usual, error) &&
           (!compressor || json_is_null(compressor) ||
            parse_compressor(&array->coding, ht_zarr_text(compressor, "id"), error));
}

/* Zarr 3 obliges a reader to fail on an extension that it does not know, unless that says not. */
static bool check_extensions(json_t *header, GError **error)
{
    static const char *const known[] = {
        "zarr_format",          "node_type",  "shape",  "data_type",  "chunk_grid",
        "chunk_key_encoding",   "fill_value", "codecs", "attributes", "dimension_names",
        "storage_transformers", NULL};
    const json_t *transformer = json_array_get(json_object_get(header, "storage_transformers"), 0);
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const json_t *value = json_object_iter_value(at);
        if (!g_strv_contains(known, json_object_iter_key(at)) && !json_is_null(value) &&
            !json_is_false(json_object_get(value, "must_understand")))
            return fail_as_unknown("extension", json_object_iter_key(at), error);
    }
    return !transformer || fail_as_unknown("storage transformer", name_of(transformer), error);
}

static bool parse_version_3(ht_zarr_array *array, json_t *header, GError **error)
{
    const json_t *grid = json_object_get(header, "chunk_grid");
    const json_t *keys = json_object_get(header, "chunk_key_encoding");
    const json_t *codecs = json_object_get(header, "codecs"), *first = json_array_get(codecs, 0);
    if (!is_named(grid, "regular"))
        return fail_as_unknown("chunk grid", name_of(grid), error);
    if (!parse_sizes(setting(grid, "chunk_shape"), array->rank, array->chunk))
        return fail_as_invalid("chunk_shape", error);
    array->key_starts_with_c = is_named(keys, "default");
    if (!array->key_starts_with_c && !is_named(keys, "v2"))
        return fail_as_unknown("chunk key encoding", name_of(keys), error);
    return check_extensions(header, error) &&
           parse_type(array, name_of(json_object_get(header, "data_type")), error) &&
           parse_separator(array, setting(keys, "separator"), array->key_starts_with_c ? '/' : '.',
                           error) &&
           (is_named(first, "sharding_indexed") && json_array_size(codecs) == 1
                ? parse_shards(array, first, error)
                : parse_chain(&array->coding, codecs, array->rank, error));
}

bool ht_zarr_array_parse(ht_zarr_array *array, const ht_zarr_node *node, GError **error)
{
    if (!ht_zarr_array_measure(array, node, error))
        return false;
    array->chunks_per_file = 1;
    array->coding.compression = HT_COMPRESSION_NONE;
    for (int i = 0; i < array->rank; i++) {
        array->per_file[i] = 1;
        array->coding.order[i] = i;
    }
    if (node->version == 2 ? !parse_version_2(array, node->header, error)
                           : !parse_version_3(array, node->header, error))
        return false;
    array->chunk_bytes = ht_facts(array->type)->bytes;
    for (int i = 0; i < array->rank; i++)
        array->chunk_bytes *= array->chunk[i];
    return parse_fill(array, error);
}

char *ht_zarr_array_key(const ht_zarr_array *array, const int64_t *file)
{
    GString *key = g_string_new(array->key_starts_with_c ? "c" : "");
    for (int i = 0; i < array->rank; i++) {
        if (key->len)
            g_string_append_c(key, array->separator);
        g_string_append_printf(key, "%" PRId64, file[i]);
    }
    return g_string_free(key, FALSE);
}
