/* A page's number is a mixed-radix number, with one digit for each axis. Axes whose names say
 * nothing are given the uses that are still free. */
#include "formats/tiff/meta/axes.h"

#include <glib.h>
#include <string.h>

void ht_tiff_axes_add(ht_tiff_axes *axes, char name, double size)
{
    if (axes->count < HT_TIFF_MAX_AXES)
        axes->each[axes->count++] =
            (ht_tiff_axis){name, HT_USE_NONE, size >= 1 ? (int64_t)MIN(size, INT32_MAX) : 1};
}

double ht_tiff_axes_pages(const ht_tiff_axes *axes)
{
    double product = 1;
    for (int i = 0; i < axes->count; i++)
        product *= (double)axes->each[i].size;
    return product;
}

bool ht_tiff_axes_fit(ht_tiff_axes *axes, int64_t pages)
{
    ht_tiff_axis *slowest = NULL;
    int64_t others = 1;
    for (int i = 0; i < axes->count && others <= pages; i++) {
        if (slowest)
            others *= axes->each[i].size;
        else if (axes->each[i].size > 1)
            slowest = &axes->each[i];
    }
    if (!slowest)
        return pages == 1;
    if (others > pages || pages % others != 0 || pages / others > slowest->size)
        return false;
    slowest->size = pages / others;
    return true;
}

static bool is_one_of(const ht_tiff_axis *axis, const char *names)
{
    return axis->name && strchr(names, axis->name);
}

static bool is_unused(const ht_tiff_axis *axis)
{
    return axis->size > 1 && axis->use == HT_USE_NONE;
}

/* If no axis has this use yet, gives it to the fastest unused axis whose name is among `names`, or
 * with `among` false, is not. */
static void offer(ht_tiff_axes *axes, ht_tiff_use use, bool among, const char *names)
{
    for (int i = axes->count - 1; i >= 0 && ht_tiff_axes_size(axes, use) == 1; i--)
        if (is_unused(&axes->each[i]) && is_one_of(&axes->each[i], names) == among)
            axes->each[i].use = use;
}

void ht_tiff_axes_assign(ht_tiff_axes *axes, bool one_image)
{
    static const char letters[] = HT_TIFF_USE_LETTERS, places[] = "PRM", spectra[] = "ES";
    int unknown = 0;
    for (ht_tiff_axis *axis = axes->each; axis < axes->each + axes->count; axis++) {
        bool known = axis->size > 1 && is_one_of(axis, letters);
        axis->use = known ? (ht_tiff_use)(strchr(letters, axis->name) - letters) : HT_USE_NONE;
        unknown += is_unused(axis) && !is_one_of(axis, places);
    }
    offer(axes, HT_USE_C, true, spectra);
    /* Unknown axes are taken in ImageJ's order: z; t and z; or t, z and c. */
    if (unknown >= 3)
        offer(axes, HT_USE_C, false, places);
    offer(axes, HT_USE_Z, false, places);
    offer(axes, HT_USE_T, false, places);
    /* An output has its images one after another, so only the slowest axes can tell them apart. */
    bool leading = !one_image;
    for (ht_tiff_axis *axis = axes->each; axis < axes->each + axes->count; axis++) {
        leading &= axis->use == HT_USE_NONE;
        if (is_unused(axis))
            axis->use = leading ? HT_USE_IMAGES : HT_USE_T;
    }
}

int64_t ht_tiff_axes_size(const ht_tiff_axes *axes, ht_tiff_use use)
{
    int64_t size = 1;
    for (int i = 0; i < axes->count; i++)
        size *= axes->each[i].use == use ? axes->each[i].size : 1;
    return size;
}

bool ht_tiff_axes_are_named(const ht_tiff_axes *axes)
{
    for (int i = 0; i < axes->count; i++)
        if (axes->each[i].size > 1 && !is_one_of(&axes->each[i], "QI"))
            return true;
    return false;
}

void ht_tiff_axes_order(const ht_tiff_axes *axes, char order[4])
{
    char slowest_first[4] = "";
    int length = 0;
    for (int use = HT_USE_T; use >= HT_USE_C; use--)
        if (ht_tiff_axes_size(axes, use) == 1)
            slowest_first[length++] = HT_TIFF_USE_LETTERS[use];
    for (const ht_tiff_axis *axis = axes->each; axis < axes->each + axes->count; axis++)
        if (axis->use <= HT_USE_T && !strchr(slowest_first, HT_TIFF_USE_LETTERS[axis->use]))
            slowest_first[length++] = HT_TIFF_USE_LETTERS[axis->use];
    memcpy(order, g_strreverse(slowest_first), sizeof slowest_first);
}

int64_t ht_tiff_axes_page(const ht_tiff_axes *axes, int64_t image, int64_t plane)
{
    int64_t channels = ht_tiff_axes_size(axes, HT_USE_C), depth = ht_tiff_axes_size(axes, HT_USE_Z);
    int64_t at[] = {plane % channels, plane / channels % depth, plane / channels / depth, image, 0};
    int64_t page = 0, stride = 1;
    for (int i = axes->count - 1; i >= 0; i--) {
        const ht_tiff_axis *axis = &axes->each[i];
        if (axis->use == HT_USE_IMAGES && image < 0)
            continue;
        page += at[axis->use] % axis->size * stride;
        at[axis->use] /= axis->size;
        stride *= axis->size;
    }
    return page;
}
