/* Read-ahead for reads that nobody announced, such as those of a TIFF's directories, or of one huge
 * compressed strip. It knows two patterns: reads that follow one another closely, and reads at
 * equal distances, as the directories of an uncompressed stack are. */
#include "io/remote/store.h"

enum {
    LEAST_BYTES = HT_REMOTE_HEADER_BYTES,
    LEAD_BYTES = 2 << 10,   /* a directory's values may lie just before it */
    NEAR_BYTES = 256 << 10, /* a read this far on is taken to follow */
    GROWTH = 4,
    STRIDES_AHEAD = 16,
    RANGES_AHEAD = 4
};

/* Returns whether this is the third miss at one distance, and then asks for the next ones too. */
static bool follow_stride(ht_stored_file *file, int64_t offset, int64_t start, int64_t bytes)
{
    int64_t stride = offset - file->last_miss;
    bool repeats = stride == file->stride && stride > GROWTH * bytes;
    file->stride = stride;
    file->last_miss = offset;
    for (int i = 0; repeats && i < STRIDES_AHEAD && i <= (file->size - start) / stride; i++) {
        ht_ranges_want(file, start + i * stride, bytes, true);
        file->last_miss = offset + i * stride;
    }
    return repeats;
}

void ht_guess_after_miss(ht_stored_file *file, int64_t offset, int64_t bytes)
{
    int64_t start = MAX(offset - LEAD_BYTES, 0);
    bytes = CLAMP(bytes + LEAD_BYTES, LEAST_BYTES, HT_AHEAD_BYTES);
    if (follow_stride(file, offset, start, bytes))
        return;
    const ht_stored_range *before = ht_range_before(file, offset);
    if (before && before->guessed && offset - (before->offset + before->bytes) < NEAR_BYTES)
        bytes = MAX(bytes, MIN(GROWTH * before->bytes, HT_LARGEST_RANGE) + LEAD_BYTES);
    ht_ranges_want(file, start, bytes, true);
}

/* A guess that has grown to full size is part of a long run, which is then kept ahead of. */
void ht_guess_after_hit(const ht_stored_range *range)
{
    if (range->guessed && range->unread && range->bytes == HT_LARGEST_RANGE)
        ht_ranges_want(range->file, range->offset + range->bytes,
                       (int64_t)RANGES_AHEAD * HT_LARGEST_RANGE, true);
}
