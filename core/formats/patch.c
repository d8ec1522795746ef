/* Control points and RPCs speak of the full-resolution image, so they cannot place a smaller level
 * of its pyramid. */
#include "formats/patch.h"

#include "base/image.h"
#include "formats/geotiff.h"

bool ht_patch_of(ht_patch *patch, const char *path, const ht_input *input, GError **error)
{
    const ht_image *image = &input->image;
    if (!ht_image_is_placed(image))
        return ht_fail(error, HT_REFUSED,
                       "%s has no georeferencing, so it cannot be put on another grid", path);
    if (!image->georeferenced && input->full_width && input->full_width != image->width)
        return ht_fail(error, HT_REFUSED,
                       "%s is placed by control points, which do not fit a pyramid level; leave "
                       "`level` out and set `resolution`",
                       path);
    *patch = (ht_patch){path, ht_region_of(image), *image,
                        image->georeferenced ? NULL : ht_geotiff_of_control(input)};
    patch->image.classes |= image->categorical || image->colour == HT_PALETTE;
    return true;
}
