/* One rank of a window that lies along z alone or t alone, at a cost that does not grow with it.
 *
 * Each lane's samples are sorted once, a stretch at a time. The window is then a set of bits, one
 * for each place in that order. A step sets one bit and clears another, and the rank stays near
 * where it was. A stretch is a few windows long, so that the set is never sparse. `ranks` has the
 * index for each count of valid samples. */

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define DIGIT(key) ((key) >> shift & (DIGITS - 1))

/* Returns the indices of `keys` in order, in one of the two arrays. Digits that all share are
 * skipped. */
static global int *sort_keys(global const key_type *keys, int count, key_type varying,
                             global int *order, global int *spare)
{
    for (int i = 0; i < count; i++)
        order[i] = i;
    for (int shift = count_bits(~varying & (varying - 1)); shift < REAL_BITS && varying >> shift;
         shift += DIGIT_BITS) {
        int starts[DIGITS];
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit] = 0;
#pragma unroll 4
        for (int i = 0; i < count; i++)
            starts[DIGIT(keys[i])]++;
        for (int digit = 0, sum = 0; digit < DIGITS; digit++) {
            const int here = starts[digit];
            starts[digit] = sum;
            sum += here;
        }
#pragma unroll 4
        for (int i = 0; i < count; i++) {
            const int index = order[i];
            spare[starts[DIGIT(keys[index])]++] = index;
        }
        global int *sorted = spare;
        spare = order;
        order = sorted;
    }
    return order;
}

//! [pass running]
const int reach = (int)radius, side = 2 * reach + 1, most = ht_planes + 2 * reach;
const int stretches = (ht_planes - 1) / (8 * reach > 1024 ? 8 * reach : 1024) + 1;
const int stretch = (ht_planes - 1) / stretches + 1;
global ulong *bits = (global ulong *)scratch;
global key_type *keys = (global key_type *)(bits + most / 64 + 1);
global int *first_order = (global int *)(keys + most + most % 2),
           *second_order = first_order + most;
/* All the lanes' samples. Each result takes the place of the first sample of its window. */
global scalar *line = (global scalar *)(second_order + most);

for (int i = 0; i < most; i++)
    HT_STORE(scalar, line + i * LANES,
             ht_in(0, 0, 0, IN_TIME ? 0 : i - reach, IN_TIME ? i - reach : 0, band));
for (int start = 0; start < ht_planes; start += stretch)
    for (int lane = 0; lane < LANES && x + lane < width; lane++) {
        global scalar *own = line + start * LANES + lane;
        const int outputs = stretch < ht_planes - start ? stretch : ht_planes - start,
                  count = outputs + 2 * reach;
        key_type varying = 0;
        for (int i = 0; i < count; i++)
            varying |= (keys[i] = key_of(own[i * LANES])) ^ key_of(*own);
        global const int *order = sort_keys(keys, count, varying, first_order, second_order);
        global int *places = order == first_order ? second_order : first_order;
        for (int i = 0; i < count; i++)
            places[order[i]] = i;
        for (int i = 0; i <= count / 64; i++)
            bits[i] = 0;

        /* `below` counts the window's samples in the words before `word`. */
        int word = 0, below = 0, valid = 0;
#define TOGGLE(i, sign)                                                                            \
    if (IS_VALID_KEY(keys[i])) {                                                                   \
        const int at = places[i] >> 6;                                                             \
        bits[at] ^= 1UL << (places[i] & 63);                                                       \
        below sign at < word;                                                                      \
        valid sign 1;                                                                              \
    }
        for (int i = 0; i < side - 1; i++)
            TOGGLE(i, +=)
        for (int i = 0; i < outputs; i++) {
            TOGGLE(i + side - 1, +=)
            if (valid) {
                const int rank = ranks[valid];
                while (below > rank)
                    below -= count_bits(bits[--word]);
                for (int here; below + (here = count_bits(bits[word])) <= rank; word++)
                    below += here;
                own[i * LANES] =
                    sample_of(keys[order[64 * word + find_bit(bits[word], rank - below)]]);
            }
            TOGGLE(i, -=)
        }
    }
for (int i = 0; i < ht_planes; i++)
    ht_put_plane(i, HT_LOAD(scalar, line + i * LANES));
