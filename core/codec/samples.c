/* Each function picks a loop for the size of its samples once, before it touches any of them. */
#include "codec/samples.h"

#include <tiffio.h>

#include "base/region.h"
#include "codec/loops.h"

void ht_swap_bytes(void *samples, int64_t count, int bytes)
{
    switch (bytes) {
    case 2:
        for (uint16_t *value = samples; count-- > 0; value++)
            *value = __builtin_bswap16(*value);
        break;
    case 3: TIFFSwabArrayOfTriples(samples, count); break;
    case 4:
        for (uint32_t *value = samples; count-- > 0; value++)
            *value = __builtin_bswap32(*value);
        break;
    case 8:
        for (uint64_t *value = samples; count-- > 0; value++)
            *value = __builtin_bswap64(*value);
        break;
    default: break;
    }
}

void ht_copy_samples(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t count,
                     int bytes)
{
    static const ht_type of_size[] = {
        [1] = HT_UINT8, [2] = HT_UINT16, [4] = HT_UINT32, [8] = HT_UINT64};
    ht_view target = {to, of_size[bytes], {.end = {count, 1, 1, 1, 1}}, {to_step * bytes}};
    ht_view origin = {(void *)from, target.type, target.region, {from_step * bytes}};
    ht_view_copy(&target, &origin);
}

SPECIALISED void flip_bits(uint8_t *samples, int64_t count, int64_t step, uint64_t ones, int bytes)
{
    int64_t i = 0;
    for (; step == 1 && i + RUN <= count; i += RUN)
        for (int64_t k = 0; k < RUN; k++)
            store(samples, i + k, load(samples, i + k, bytes) ^ ones, bytes);
    for (; i < count; i += step)
        store(samples, i, load(samples, i, bytes) ^ ones, bytes);
}

void ht_flip_samples(void *samples, int64_t step, int64_t count, int bytes, uint64_t ones)
{
    FOR_EACH_SIZE(bytes, flip_bits, samples, count * step, step, ones);
}
