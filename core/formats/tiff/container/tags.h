/* The values of tags, once they have been loaded from a file. */
#ifndef HT_FORMATS_TIFF_CONTAINER_TAGS_H
#define HT_FORMATS_TIFF_CONTAINER_TAGS_H

#include <stdbool.h>
#include <stdint.h>
#include <tiff.h>

/* Tags that <tiff.h> does not name in every version. */
enum {
    HT_TAG_PIXEL_SCALE = 33550,
    HT_TAG_TIEPOINTS = 33922,
    HT_TAG_TRANSFORMATION = 34264,
    HT_TAG_ZEISS_LSM = 34412,
    HT_TAG_GEO_KEYS = 34735,
    HT_TAG_GEO_DOUBLES = 34736,
    HT_TAG_GEO_TEXT = 34737,
    HT_TAG_GDAL_METADATA = 42112,
    HT_TAG_GDAL_NODATA = 42113,
    HT_TAG_IMAGEJ_COUNTS = 50838,
    HT_TAG_IMAGEJ_METADATA = 50839,
    HT_TAG_RPC = 50844,
    HT_TAG_HAMAMATSU_NDPI = 65420
};

/* A directory entry. `data` is `count` values of `type` in host order, aligned and followed by a
 * zero byte that is not counted. A rational is two 32-bit words. */
typedef struct ht_tiff_tag {
    uint16_t tag, type; /* `type` is a TIFFDataType */
    int64_t count;
    const void *data;
} ht_tiff_tag;

/* A list of tags, in rising order of their numbers. */
typedef struct ht_tiff_tags {
    const ht_tiff_tag *entries;
    int count;
} ht_tiff_tags;

/* Returns NULL if the tag is not in the list. */
const ht_tiff_tag *ht_tiff_find(const ht_tiff_tags *tags, int tag);

/* Returns value `index` of a numeric tag, or `otherwise` if `tag` is NULL or has no such value. */
double ht_tiff_number(const ht_tiff_tag *tag, int64_t index, double otherwise);

/* Returns the size of one value of a TIFFDataType, or 0 for an unknown type. */
int ht_tiff_type_bytes(int type);
bool ht_tiff_type_is_integer(int type);

/* Returns the value of a GeoTIFF key that is one number, or `otherwise`. */
double ht_tiff_geo_key(const ht_tiff_tags *tags, int key, double otherwise);

#endif
