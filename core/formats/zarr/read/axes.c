/* Each dimension first gets a letter of HT_ZARR_AXIS_NAMES, or UNKNOWN. NGFF gives an axis a type,
 * and leaves its name free. A plain array has at most names, in "dimension_names" or in xarray's
 * attribute. */
#include "formats/zarr/read/axes.h"

#include <string.h>

#include "formats/zarr/space.h"

#define UNKNOWN '?'

static char letter_of_name(const char *name)
{
    /* In the order of ht_axis. Each name has a space on both sides. */
    static const char *const names[HT_AXES] = {
        " x col cols column columns width lon longitude ", " y row rows height lat latitude ",
        " z depth slice slices plane planes ", " t time frame frames ",
        " c ch channel channels band bands rgb "};
    g_autofree char *lower = g_ascii_strdown(name ? name : "?", -1);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    for (int axis = 0; axis < HT_AXES; axis++)
        if (strstr(names[axis], word))
            return HT_ZARR_AXIS_NAMES[axis];
    return UNKNOWN;
}

/* An axis is an object, or in NGFF 0.3 and in a plain array a bare name. */
static void name_dimensions(char *letters, const json_t *stated, int rank)
{
    for (int i = 0; i < rank; i++) {
        const json_t *axis = json_array_get(stated, i);
        const char *name =
            json_is_object(axis) ? ht_zarr_text(axis, "name") : json_string_value(axis);
        letters[i] = letter_of_name(name);
        if (ht_zarr_says(axis, "type", "time"))
            letters[i] = 't';
        else if (ht_zarr_says(axis, "type", "space"))
            letters[i] = (char)(strchr("xyz", letters[i]) ? letters[i] : UNKNOWN);
        else if (ht_zarr_text(axis, "type"))
            letters[i] = 'c';
    }
    /* Axes of space that have other names count back from x. */
    for (int i = rank - 1; i >= 0; i--)
        for (const char *letter = "xyz"; *letter && letters[i] == UNKNOWN; letter++)
            if (ht_zarr_says(json_array_get(stated, i), "type", "space") &&
                !strchr(letters, *letter))
                letters[i] = *letter;
}

/* Five dimensions are those of early NGFF, and a short last one holds the colours of a picture. */
static void guess_from_shape(char *letters, const ht_zarr_array *array, bool has_key)
{
    const int64_t *shape = array->shape;
    if (array->rank == HT_AXES)
        g_strlcpy(letters, "tczyx", array->rank + 1);
    else if (array->rank == 3 && !has_key && shape[0] > 4 && shape[1] > 4 && shape[2] <= 4)
        g_strlcpy(letters, "yxc", array->rank + 1);
    else
        g_strlcpy(letters + array->rank - 2, "yx", sizeof "yx");
}

/* `axes = z` also makes slices of a time series, and `axes = t` the reverse, as for a TIFF. */
static bool apply_key(char *letters, const ht_zarr_array *array, const ht_source_options *options,
                      GError **error)
{
    char *places[HT_ZARR_MOST_DIMENSIONS];
    size_t count = 0, others = 0, wanted = strlen(options->order);
    bool has_unknown = false, is_simple = options->axes != HT_PAGES_ORDERED;
    for (int i = 0; i < array->rank; i++) {
        others += !strchr("xy", letters[i]);
        has_unknown |= letters[i] == UNKNOWN && array->shape[i] > 1;
    }
    for (int i = 0; i < array->rank; i++)
        if (is_simple ? array->shape[i] > 1 && strchr(has_unknown ? "?" : "zt", letters[i])
                      : !strchr("xy", letters[i]) && (others == wanted || array->shape[i] > 1))
            places[count++] = &letters[i];
    if (is_simple && wanted && !has_unknown && count != 1)
        return true;
    if (count != wanted || !wanted)
        return ht_fail(error, HT_REFUSED,
                       "axes in [source] must have one letter for each dimension of the array "
                       "besides y and x");
    for (size_t i = 0; i < count; i++)
        *places[i] = g_ascii_tolower(options->order[i]);
    return true;
}

bool ht_zarr_axes_find(ht_zarr_axes *axes, const ht_zarr_array *array, const json_t *stated,
                       const ht_source_options *options, GError **error)
{
    char letters[HT_ZARR_MOST_DIMENSIONS + 1] = {0};
    bool has_key = options->axes != HT_PAGES_AUTO;
    if (!json_is_array(stated))
        stated = array->node->version == 3
                     ? json_object_get(array->node->header, "dimension_names")
                     : json_object_get(array->node->attributes, "_ARRAY_DIMENSIONS");
    if (json_is_array(stated) && json_array_size(stated) != (size_t)array->rank)
        return ht_fail(error, HT_FAILED, "it names %zu axes, and the array has %d dimensions",
                       json_array_size(stated), array->rank);
    name_dimensions(letters, stated, array->rank);
    if (strspn(letters, "?") == (size_t)array->rank)
        guess_from_shape(letters, array, has_key);
    if (!strchr(letters, 'x') || !strchr(letters, 'y'))
        return ht_fail(error, HT_FAILED, "the array has no axes called x and y");
    if (has_key && !apply_key(letters, array, options, error))
        return false;

    *axes = (ht_zarr_axes){{-1, -1, -1, -1, -1}};
    for (int i = 0; i < array->rank; i++) {
        const char *names = HT_ZARR_AXIS_NAMES, *name = strchr(names, letters[i]);
        int *dimension = name ? &axes->dimension[name - names] : NULL;
        if (dimension && (*dimension < 0 || array->shape[*dimension] == 1))
            *dimension = i;
        else if (array->shape[i] > 1)
            return ht_fail(error, HT_REFUSED,
                           "it is not clear what dimension %d of the array is; set axes in "
                           "[source] to some of t, c and z, as in axes = z",
                           i + 1);
    }
    return true;
}
