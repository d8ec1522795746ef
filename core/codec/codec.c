/* Works out the sizes of blocks. A file's layout rests on these bounds before any block is
 * compressed, so they must hold for the worst input. */
#include "codec/codec.h"

#include <isa-l/crc.h>

#include "base/region.h"

const char *ht_compression_name(ht_compression compression)
{
    static const char *const names[] = {
        [HT_COMPRESSION_NONE] = "none",         [HT_COMPRESSION_LZW] = "lzw",
        [HT_COMPRESSION_DEFLATE] = "deflate",   [HT_COMPRESSION_ZSTD] = "zstd",
        [HT_COMPRESSION_PACKBITS] = "packbits", [HT_COMPRESSION_JPEG] = "jpeg",
        [HT_COMPRESSION_WEBP] = "webp",         [HT_COMPRESSION_LZMA] = "lzma",
        [HT_COMPRESSION_LERC] = "lerc",         [HT_COMPRESSION_G4] = "g4"};
    return names[compression];
}

int64_t ht_block_row_bytes(const ht_block_form *form)
{
    return ht_ceil_div(form->width * form->bands * form->bits, 8);
}

int64_t ht_block_bound(const ht_block_form *form)
{
    int64_t bytes = ht_block_row_bytes(form) * form->height, framing = 1024 + 2 * form->height;
    switch (form->compression) {
    case HT_COMPRESSION_NONE: return bytes;
    case HT_COMPRESSION_G4: return 7 * bytes + framing; /* its longest code for one pixel */
    case HT_COMPRESSION_JPEG:
    case HT_COMPRESSION_WEBP: return 2 * bytes + framing;
    case HT_COMPRESSION_LZW: /* a code of 12 bits for each byte */
    case HT_COMPRESSION_LERC: return bytes + bytes / 2 + framing;
    default: return bytes + bytes / 64 + framing;
    }
}

uint32_t ht_crc32c(ht_bytes bytes)
{
    const int most = 1 << 30; /* the library counts in an int */
    uint32_t sum = UINT32_MAX;
    for (int64_t at = 0; at < bytes.count; at += most)
        sum = crc32_iscsi((uint8_t *)bytes.data + at, (int)MIN(bytes.count - at, most), sum);
    return ~sum;
}

bool ht_codec_fail_for_memory(GError **error)
{
    return ht_fail(error, HT_FAILED,
                   "out of memory; try a smaller tile, or lower the `threads` option");
}

bool ht_scratch_reserve(ht_scratch *scratch, int64_t bytes, GError **error)
{
    if (bytes <= scratch->room)
        return true;
    uint8_t *larger = g_try_realloc(scratch->data, bytes);
    if (!larger)
        return ht_codec_fail_for_memory(error);
    scratch->data = larger;
    scratch->room = bytes;
    return true;
}
