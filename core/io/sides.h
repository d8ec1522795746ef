/* Side files are those that GDAL reads along with an image because of their names, such as a.tfw
 * and a.tif.aux.xml beside a.tif. This finds them, in any letter case, and opens none. */
#ifndef HT_IO_SIDES_H
#define HT_IO_SIDES_H

#include <glib.h>
#include <stdbool.h>

typedef enum ht_side_kind {
    HT_SIDE_AUX_XML,
    HT_SIDE_AUX, /* Erdas Imagine's, which older versions of ArcGIS write too */
    HT_SIDE_MASK,
    HT_SIDE_OVERVIEWS,
    HT_SIDE_WORLD,
    HT_SIDE_TAB, /* MapInfo's, which may as well be a table of features */
    HT_SIDE_RPC,
    HT_SIDE_VENDOR_RPC, /* GDAL knows it for RPCs only by other files of the product */
    HT_SIDE_XML         /* it is DigitalGlobe's, with RPCs, or else none of GDAL's business */
} ht_side_kind;

typedef struct ht_side {
    ht_side_kind kind;
    char *path;
    char *usual_name; /* without the folder, with the image's spelling and a lower-case ending */
    /* No other image can claim it. That is so of a.tif.msk, but a.wld may be that of a.jpg. */
    bool exclusive;
} ht_side;

/* Returns an array of ht_side, for the caller to free. The image need not exist. It is safe on
 * several threads, and cheap to call for each file of a large folder. With `only_older` it may miss
 * a file that is under a second old, and is cheaper in a folder that is being written to. */
GArray *ht_sides_find(const char *image, bool only_older);

#endif
