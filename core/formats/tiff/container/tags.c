/* A file may store a tag in any type, whatever the standard asks for, so numbers are read as
 * doubles from all of them. */
#include "formats/tiff/container/tags.h"

#include <tiffio.h>

const ht_tiff_tag *ht_tiff_find(const ht_tiff_tags *tags, int tag)
{
    for (int i = 0; i < tags->count; i++)
        if (tags->entries[i].tag == tag)
            return &tags->entries[i];
    return NULL;
}

int ht_tiff_type_bytes(int type)
{
    return type == TIFF_NOTYPE ? 0 : TIFFDataWidth((TIFFDataType)type);
}

bool ht_tiff_type_is_integer(int type)
{
    return type != TIFF_ASCII && type != TIFF_RATIONAL && type != TIFF_SRATIONAL &&
           type != TIFF_FLOAT && type != TIFF_DOUBLE;
}

double ht_tiff_number(const ht_tiff_tag *tag, int64_t index, double otherwise)
{
    if (!tag || index < 0 || index >= tag->count)
        return otherwise;
    const uint32_t *words = tag->data;
    const int32_t *signed_words = tag->data;
    switch (tag->type) {
    case TIFF_BYTE: return ((const uint8_t *)tag->data)[index];
    case TIFF_SBYTE: return ((const int8_t *)tag->data)[index];
    case TIFF_SHORT: return ((const uint16_t *)tag->data)[index];
    case TIFF_SSHORT: return ((const int16_t *)tag->data)[index];
    case TIFF_LONG:
    case TIFF_IFD: return words[index];
    case TIFF_SLONG: return signed_words[index];
    case TIFF_LONG8:
    case TIFF_IFD8: return (double)((const uint64_t *)tag->data)[index];
    case TIFF_SLONG8: return (double)((const int64_t *)tag->data)[index];
    case TIFF_FLOAT: return ((const float *)tag->data)[index];
    case TIFF_DOUBLE: return ((const double *)tag->data)[index];
    case TIFF_RATIONAL:
        return words[2 * index + 1] ? (double)words[2 * index] / words[2 * index + 1] : otherwise;
    case TIFF_SRATIONAL:
        return words[2 * index + 1] ? (double)signed_words[2 * index] / signed_words[2 * index + 1]
                                    : otherwise;
    default: return otherwise;
    }
}

double ht_tiff_geo_key(const ht_tiff_tags *tags, int key, double otherwise)
{
    const ht_tiff_tag *keys = ht_tiff_find(tags, HT_TAG_GEO_KEYS);
    if (!keys || keys->type != TIFF_SHORT)
        return otherwise;
    /* After a header of four words, each key is: its number, the tag that holds it (0: this entry),
     * a count, and the value or its index in that tag. */
    const uint16_t *words = keys->data;
    for (int64_t i = 4; i + 3 < keys->count; i += 4) {
        if (words[i] != key)
            continue;
        if (words[i + 1] == 0)
            return words[i + 3];
        return ht_tiff_number(ht_tiff_find(tags, words[i + 1]), words[i + 3], otherwise);
    }
    return otherwise;
}
