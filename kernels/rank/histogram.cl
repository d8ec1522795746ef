/* A rank of 8-bit samples in a rectangle, at a cost that does not grow with it, by the method of
 * Perreault and Hébert. It suits a CPU, where 16 counts are one vector.
 *
 * Each column has a histogram of the window's rows, and a window's is the sum of its columns'. A
 * *coarse* histogram counts the upper four bits, and there is a *fine* one for each of its bins.
 * All are cumulative, so one comparison finds the bin of a rank. A window's fine histogram is
 * brought up to date only when the rank falls in it. */

#define BY_HISTOGRAM (HT_SERIAL && FITS_HISTOGRAM && REAL_BITS == 8 && !MAY_BE_INVALID)
#if BY_HISTOGRAM

#define WINDOW_X (2 * RADIUS_X + 1)
#define WINDOW_Y (2 * RADIUS_Y + 1)
#define COLUMN_COUNT (BLOCK_X + 2 * RADIUS_X)

typedef struct histograms {
    short16 coarse[COLUMN_COUNT], fine[16][COLUMN_COUNT];
    short16 steps[16]; /* what one sample adds to a cumulative histogram */
    uchar keys[BLOCK_Y + 2 * RADIUS_Y][COLUMN_COUNT], results[BLOCK_X];
} histograms;

/* How many bins hold no more than `rank` samples, counting those before them. */
static inline int bin_of(short16 counts, int rank)
{
    const short16 below = counts <= (short)rank;
#if HT_POCL && defined(__AVX2__)
    typedef char bytes __attribute__((vector_size(32)));
    return __builtin_popcount(__builtin_ia32_pmovmskb256((bytes)below)) / 2;
#else
    const short8 eight = below.lo + below.hi;
    const short4 four = eight.lo + eight.hi;
    return -(four.x + four.y + four.z + four.w);
#endif
}

static inline void count_row(global histograms *of, int row, int columns, short sign)
{
    for (int column = 0; column < columns; column++) {
        const int key = of->keys[row][column];
        of->coarse[column] += sign * of->steps[key >> 4];
        of->fine[key >> 4][column] += sign * of->steps[key & 15];
    }
}

/* Counts all the rows of the first windows but their last. */
static void start_histograms(global histograms *of, int columns)
{
    for (int bin = 0; bin < 16; bin++) {
        of->steps[bin] =
            -((short16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) >= (short)bin);
        for (int column = 0; column < columns; column++)
            of->fine[bin][column] = of->coarse[column] = 0;
    }
    for (int row = 0; row < WINDOW_Y - 1; row++)
        count_row(of, row, columns, 1);
}

static inline short16 sum_window(global const short16 *first)
{
    short16 sum = 0;
    for (int column = 0; column < WINDOW_X; column++)
        sum += first[column];
    return sum;
}

/* Fills in the results of one row. Rows must come in order. */
static void rank_row(global histograms *of, int row, int count, int rank)
{
    count_row(of, row + WINDOW_Y - 1, count + WINDOW_X - 1, 1);
    short16 coarse = sum_window(of->coarse), fine[16];
    int made_at[16]; /* the window that each fine histogram is of */
    for (int bin = 0; bin < 16; bin++)
        made_at[bin] = -WINDOW_X;
    for (int left = 0; left < count; left++) {
        if (left)
            coarse += of->coarse[left + WINDOW_X - 1] - of->coarse[left - 1];
        const int bin = bin_of(coarse, rank);
        global const short16 *columns = of->fine[bin];
        short16 sum;
        if (left - made_at[bin] > RADIUS_X) {
            sum = sum_window(columns + left);
        } else {
            sum = fine[bin];
#pragma nounroll
            for (int gone = made_at[bin]; gone < left; gone++)
                sum += columns[gone + WINDOW_X] - columns[gone];
        }
        fine[bin] = sum;
        made_at[bin] = left;
        const union {
            short16 all;
            short bins[16];
        } counts = {coarse};
        of->results[left] = bin << 4 | bin_of(sum, rank - (counts.bins[bin] - sum.sf));
    }
    count_row(of, row, count + WINDOW_X - 1, -1);
}

#endif
