#include "tiff/profile.h"

#include <string.h>

static int64_t big_endian_word(const uint8_t *at)
{
    return (int64_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

/* A profile is taken for sRGB if its description says so, in ASCII or UTF-16. */
static bool is_foreign(const ht_tiff_tag *profile)
{
    enum { TABLE = 132, ENTRY = 12, MAX_ENTRIES = 100 };
    const uint8_t *data = profile->data;
    for (int64_t at = TABLE; at + ENTRY <= MIN(profile->count, TABLE + MAX_ENTRIES * ENTRY);
         at += ENTRY) {
        int64_t start = big_endian_word(data + at + 4), bytes = big_endian_word(data + at + 8);
        if (memcmp(data + at, "desc", 4) == 0 && start + bytes <= profile->count)
            return !memmem(data + start, bytes, "sRGB", 4) &&
                   !memmem(data + start, bytes, "s\0R\0G\0B", 7);
    }
    return true;
}

void ht_tiff_find_profile(const ht_tiff_tags *tags, ht_image *image)
{
    const ht_tiff_tag *profile = ht_tiff_find(tags, TIFFTAG_ICCPROFILE);
    if (!profile)
        return;
    image->profile = profile->data;
    image->profile_bytes = profile->count;
    image->foreign_profile = is_foreign(profile);
}
