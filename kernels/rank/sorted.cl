/* Large windows of any type, at a cost that grows with their radius and not their area.
 *
 * A work-group sorts all samples that its block reads, once. Then each worker moves down strips of
 * columns. On a CPU there is one worker, and a strip is a vector wide. */

#if HT_SERIAL
#define WORKERS 1
#define STRIP 16
#define STRIP_OF(type) HT_JOIN(type, 16)
#define LOAD_STRIP(type, at) LOAD_16(type, at)
#define CONVERT_STRIP(type, v) CONVERT_16(type, v)
#define ONE_IF(condition) (-(condition))
#define DIGIT_BITS (REAL_BITS > 16 ? 11 : 8)
#define SYNCHRONISE
#else
#define WORKERS GROUP_X
#define STRIP 1
#define STRIP_OF(type) type
#define LOAD_STRIP(type, at) (*(at))
#define CONVERT_STRIP(type, v) ((type)(v))
#define ONE_IF(condition) (condition)
#define DIGIT_BITS 4
#define SYNCHRONISE barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#if HT_POCL
#define LOAD_16(type, at) HT_LOAD_WIDE(type, 16, at)
#define CONVERT_16(type, v) __builtin_convertvector(v, HT_JOIN(type, 16))
#else
#define LOAD_16(type, at) vload16(0, at)
#define CONVERT_16(type, v) HT_JOIN(convert_, HT_JOIN(type, 16))(v)
#endif
#define COLUMNS_OF(type)                                                                           \
    union {                                                                                        \
        STRIP_OF(type) all;                                                                        \
        type column[STRIP];                                                                        \
    }

#define SIDE_X (2 * RADIUS_X + 1)
#define SIDE_Y (2 * RADIUS_Y + 1)
#define DEEP (2 * RADIUS_Z + 1)
#define SPAN (BLOCK_X + 2 * RADIUS_X)
#define LINES (BLOCK_Y + 2 * RADIUS_Y)
#define SAMPLES (SPAN * LINES * PLANES)
#define PADDED ((SAMPLES + 63) / 64 * 64)

/* ---- Sorting ---- */

/* An item is a key, as keys.cl makes them, and the sample's place. */
#if REAL_BITS <= 16 && SPAN <= 256 && LINES <= 256 && PLANES == 1
#define PLACE_BITS 8
#define item_type uint
#define ITEM(key, place) ((key) << 16 | (place))
#define KEY(item) ((item) >> 16)
#define PLACE_OF(item) ((int)((item)&0xffff))
#else
#define PLACE_BITS 10
#define item_type HT_JOIN(key_type, 2)
#define ITEM(key, place) (item_type)(key, (key_type)(place))
#define KEY(item) ((item).x)
#define PLACE_OF(item) ((int)(item).y)
#endif
#define PLACE(column, row, plane) ((column) | (row) << PLACE_BITS | (plane) << 2 * PLACE_BITS)
#define COLUMN(place) ((place) & ((1 << PLACE_BITS) - 1))
#define ROW(place) COLUMN((place) >> PLACE_BITS)
#define PLANE(place) (PLANES > 1 ? (place) >> 2 * PLACE_BITS : 0)
#define DIGITS (1 << DIGIT_BITS)

/* One round of a stable radix sort, in which each worker moves a stretch of the items. */
static void sort_by_digit(global const item_type *from, global item_type *to, int shift,
                          local int *starts, local int *totals, int worker)
{
#define START(item) starts[(KEY(item) >> shift & (DIGITS - 1)) * WORKERS + worker]
    const int share = (SAMPLES + WORKERS - 1) / WORKERS;
    const int begin = worker * share, end = begin + share < SAMPLES ? begin + share : SAMPLES;
    for (int digit = 0; digit < DIGITS; digit++)
        starts[digit * WORKERS + worker] = 0;
#pragma unroll 4
    for (int i = begin; i < end; i++)
        START(from[i])++;
    SYNCHRONISE;
    for (int digit = worker; digit < DIGITS; digit += WORKERS) {
        int sum = 0;
        for (int i = digit * WORKERS; i < (digit + 1) * WORKERS; i++) {
            int count = starts[i];
            starts[i] = sum;
            sum += count;
        }
        totals[digit] = sum;
    }
    SYNCHRONISE;
    for (int digit = 0, sum = 0; digit < DIGITS; sum += totals[digit++])
        starts[digit * WORKERS + worker] += sum;
#pragma unroll 4
    for (int i = begin; i < end; i++) {
        item_type item = from[i];
        to[START(item)++] = item;
    }
    SYNCHRONISE;
}

/* Leaves the sorted `items`, and as much `spare` memory. Bits that all keys share are skipped. */
#define SORT_BLOCK                                                                                 \
    local int starts[DIGITS * WORKERS], totals[DIGITS];                                            \
    local key_type differences[WORKERS];                                                           \
    const int worker = get_local_id(0);                                                            \
    if (WORKERS == 1 && worker)                                                                    \
        return;                                                                                    \
    global item_type *items = (global item_type *)scratch, *spare = items + PADDED;                \
    key_type varying = 0, first_key = key_of(in(0, 0));                                            \
    for (int line = 0; line < LINES * PLANES; line++)                                              \
        for (int column = worker; column < SPAN; column += WORKERS) {                              \
            int row = line % LINES, plane = line / LINES;                                          \
            key_type key = key_of(ht_in(0, column - RADIUS_X, row - RADIUS_Y,                      \
                                        plane % DEEP - RADIUS_Z, plane / DEEP - RADIUS_T, band));  \
            items[line * SPAN + column] = ITEM(key, PLACE(column, row, plane));                    \
            varying |= key ^ first_key;                                                            \
        }                                                                                          \
    if (HT_SERIAL) /* Touched in order, memory reaches the cache sooner than by the sort. */       \
        for (int i = 0; i < PADDED; i += 64 / sizeof *spare)                                       \
            spare[i] = items[0];                                                                   \
    differences[worker] = varying;                                                                 \
    SYNCHRONISE;                                                                                   \
    for (int i = 0; i < WORKERS; i++)                                                              \
        varying |= differences[i];                                                                 \
    for (int shift = popcount(~varying & (varying - 1)); shift < REAL_BITS && varying >> shift;    \
         shift += DIGIT_BITS) {                                                                    \
        global item_type *sorted = spare;                                                          \
        sort_by_digit(items, sorted, shift, starts, totals, WORKERS == 1 ? 0 : worker);            \
        spare = items;                                                                             \
        items = sorted;                                                                            \
    }

/* ---- Ranks ---- */

/* A level is 64 items that follow one another. */
#if PADDED / 64 < 32767
#define level_type short
#define INVALID_LEVEL ((short)SHRT_MAX)
#else
#define level_type int
#define INVALID_LEVEL INT_MAX
#endif

static ulong bits_of(short16 conditions)
{
#if HT_POCL && defined(__SSE2__)
    typedef char bytes __attribute__((vector_size(16)));
    return (uint)__builtin_ia32_pmovmskb128((bytes)CONVERT_16(char, conditions));
#else
    ushort16 bits = as_ushort16(conditions) & (ushort16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512,
                                                         1024, 2048, 4096, 8192, 16384, 32768);
    ushort4 folded = bits.lo.lo | bits.lo.hi | bits.hi.lo | bits.hi.hi;
    return folded.x | folded.y | folded.z | folded.w;
#endif
}

/* A bit for each item of a level that lies in the window whose corner is given. */
static inline ulong members(global const ushort *columns, global const ushort *rows, int level,
                            int left, int top)
{
    ulong bits = 0;
#pragma unroll
    for (int i = 0; i < 64; i += 16) {
        ushort16 across = LOAD_16(ushort, columns + 64 * level + i) - (ushort)left;
        ushort16 down = LOAD_16(ushort, rows + 64 * level + i) - (ushort)top;
#if RADIUS_X == RADIUS_Y
        short16 inside = (across > down ? across : down) < (ushort)SIDE_X;
#else
        short16 inside = (across < (ushort)SIDE_X) & (down < (ushort)SIDE_Y);
#endif
#if DISK
        across -= (ushort)RADIUS_X;
        down -= (ushort)RADIUS_Y;
        const ushort16 room = (ushort)(RADIUS_Y * RADIUS_Y) - down * down;
#if RADIUS_X == RADIUS_Y
        inside &= across * across <= room;
#else
        inside &=
            CONVERT_16(short, CONVERT_16(uint, across * across) * (uint)(RADIUS_Y * RADIUS_Y) <=
                                  CONVERT_16(uint, room) * (uint)(RADIUS_X * RADIUS_X));
#endif
#endif
        bits |= bits_of(inside) << i;
    }
    return bits;
}

//! [pass rank]
#if BY_HISTOGRAM
if (get_local_id(0))
    return;
global histograms *all = (global histograms *)scratch;
const int across = min((int)(width - x), BLOCK_X), down = min((int)(height - y), BLOCK_Y);
for (int row = 0; row < down + 2 * RADIUS_Y; row++)
    for (int column = 0; column < SPAN; column++)
        all->keys[row][column] = key_of(in(column - RADIUS_X, row - RADIUS_Y));
start_histograms(all, across + 2 * RADIUS_X);
for (int row = 0; row < down; row++) {
    rank_row(all, row, across, ranks[WINDOW_SAMPLES]);
    for (int column = 0; column < across; column++)
        put(column, row, sample_of(all->results[column]));
}
#else
/* Each column keeps a level, and how many of its window's samples lie below that. A step down
 * changes the count by the window's edges alone, and the rank is then a few levels away.
 * `reaches` has the window's reach along each column and then each row, and `ranks` the index for
 * each count of valid samples. */
SORT_BLOCK
global ushort *columns = (global ushort *)spare, *rows = columns + PADDED;
global level_type *levels = (global level_type *)(scratch + 2 * PADDED * sizeof *items);
for (int i = worker; i < SAMPLES; i += WORKERS) {
    int place = PLACE_OF(items[i]);
    columns[i] = COLUMN(place);
    rows[i] = ROW(place);
    levels[(PLANE(place) * LINES + ROW(place)) * SPAN + COLUMN(place)] =
        IS_VALID_KEY(KEY(items[i])) ? i / 64 : INVALID_LEVEL;
}
for (int i = SAMPLES + worker; i < PADDED; i += WORKERS)
    columns[i] = rows[i] = SPAN;
SYNCHRONISE;

#define REACH(i) (DISK ? reaches[i] : RADIUS_Y)
#define ROW_REACH(i) (DISK ? reaches[SIDE_X + (i)] : RADIUS_X)
#define LEVELS(i, row) LOAD_STRIP(level_type, levels + (plane * LINES + (row)) * SPAN + left + (i))
level_type guess = PADDED / 128;
for (int left = worker * STRIP; left < BLOCK_X && left < width - x; left += WORKERS * STRIP) {
    COLUMNS_OF(level_type) level = {(STRIP_OF(level_type))(guess)};
    COLUMNS_OF(int) below = {(STRIP_OF(int))(0)}, valid = {(STRIP_OF(int))(0)};
    for (int top = 0; top < BLOCK_Y && top < height - y; top++) {
        for (int plane = 0; plane < PLANES; plane++)
            for (int line = 0; line < (top ? 1 : SIDE_Y); line++) {
                STRIP_OF(level_type) more_below = 0, more_valid = 0;
#define COUNT(sign, from)                                                                          \
    {                                                                                              \
        STRIP_OF(level_type) met = from;                                                           \
        more_below sign ONE_IF(met < level.all);                                                   \
        more_valid sign ONE_IF(met != INVALID_LEVEL);                                              \
    }
                if (!top) {
                    for (int i = RADIUS_X - ROW_REACH(line); i <= RADIUS_X + ROW_REACH(line); i++)
                        COUNT(+=, LEVELS(i, line))
                } else {
#pragma unroll 4
                    for (int i = 0; i < SIDE_X; i++) {
                        COUNT(+=, LEVELS(i, top + RADIUS_Y + REACH(i)))
                        COUNT(-=, LEVELS(i, top + RADIUS_Y - REACH(i) - 1))
                    }
                }
                below.all += CONVERT_STRIP(int, more_below);
                valid.all += CONVERT_STRIP(int, more_valid);
            }
#pragma nounroll
        for (int i = 0; i < STRIP; i++) {
            if (MAY_BE_INVALID && !valid.column[i]) {
                put(left + i, top, splat(0));
                continue;
            }
            int rank = ranks[MAY_BE_INVALID ? valid.column[i] : WINDOW_SAMPLES];
            int at = level.column[i], ahead = rank - below.column[i];
            ulong bits;
            if (ahead < 0) {
                do {
                    bits = members(columns, rows, --at, left + i, top);
                    ahead += count_bits(bits);
                } while (ahead < 0);
            } else {
                while (ahead >= count_bits(bits = members(columns, rows, at, left + i, top))) {
                    ahead -= count_bits(bits);
                    at++;
                }
            }
            level.column[i] = at;
            below.column[i] = rank - ahead;
            put(left + i, top, sample_of(KEY(items[64 * at + find_bit(bits, ahead)])));
        }
        guess = top ? guess : level.column[STRIP - 1];
    }
}
#endif

//! [pass majority]
/* One value after another, from the lowest: each of its samples adds one to the windows that hold
 * it, as a change where they begin and another where they end, which a sum down the strip spreads.
 */
SORT_BLOCK
COLUMNS_OF(int) steps;
for (int i = 0; i < STRIP; i++)
    steps.column[i] = i;
for (int left = worker * STRIP; left < BLOCK_X && left < width - x; left += WORKERS * STRIP) {
    STRIP_OF(int) changes[BLOCK_Y + 1], most[BLOCK_Y];
    COLUMNS_OF(int) winners[BLOCK_Y];
    for (int row = 0; row < BLOCK_Y; row++)
        changes[row] = most[row] = winners[row].all = 0;
    changes[BLOCK_Y] = 0;
    for (int i = 0; i < SAMPLES && IS_VALID_KEY(KEY(items[i]));) {
        const int run = i;
        int top = BLOCK_Y, bottom = 0;
        for (; i < SAMPLES && KEY(items[i]) == KEY(items[run]); i++) {
            int column = COLUMN(PLACE_OF(items[i])) - left, row = ROW(PLACE_OF(items[i]));
            if (column < 0 || column >= STRIP + 2 * RADIUS_X)
                continue;
            int begin = max(row - 2 * RADIUS_Y, 0);
            int end = row < BLOCK_Y ? row + 1 : BLOCK_Y;
            STRIP_OF(int) held = ONE_IF((steps.all <= column) & (steps.all > column - SIDE_X));
            changes[begin] += held;
            changes[end] -= held;
            top = begin < top ? begin : top;
            bottom = end > bottom ? end : bottom;
        }
        STRIP_OF(int) count = 0;
        for (int row = top; row < bottom; row++) {
            count += changes[row];
            changes[row] = 0;
            winners[row].all = count > most[row] ? (STRIP_OF(int))(run) : winners[row].all;
            most[row] = count > most[row] ? count : most[row];
        }
        changes[bottom] = 0;
    }
    for (int row = 0; row < BLOCK_Y; row++)
        for (int i = 0; i < STRIP; i++)
            put(left + i, row, sample_of(KEY(items[winners[row].column[i]])));
}
