#include "correlate.h"

#include <float.h>
#include <math.h>

#define LONGEST_RUN 7
#define BLOCK_ROWS 8
/* What a second pass costs, counted in taps. */
#define PASS_COST 16
/* Factors may miss a weight by this fraction of it, which is float64's rounding of typed numbers.
 */
#define SEPARABLE_TOLERANCE 1e-12

static const char source[] = {
#include "kernels/detail/correlate.cl.inc"
};

ht_matrix ht_matrix_of(const ht_arg *arg)
{
    ht_matrix matrix = {
        .weights = arg->numbers,
        .size = {(int)arg->columns, (int)arg->rows, arg->planes > 1 ? (int)arg->planes : 1},
        .sets = arg->bands > 1 ? (int)arg->bands : 1};
    for (int axis = 0; axis < 3; axis++)
        matrix.centre[axis] = matrix.size[axis] / 2;
    return matrix;
}

bool ht_matrix_check(ht_step *step, const char *param, const ht_matrix *matrix)
{
    static const char *const names[] = {"columns", "rows", "planes"};
    for (int axis = 0; axis < 3; axis++) {
        if (matrix->size[axis] < 1 || matrix->size[axis] > HT_MAX_MATRIX_SIDE) {
            step->refuse(step, param, "%s has %d %s, and the limit is %d; crop it", param,
                         matrix->size[axis], names[axis], HT_MAX_MATRIX_SIDE);
            return false;
        }
    }
    return true;
}

bool ht_matrix_read(ht_step *step, const char *param, ht_matrix *matrix)
{
    *matrix = ht_matrix_of(step->arg(step, param));
    return ht_matrix_check(step, param, matrix);
}

int64_t ht_matrix_count(const ht_matrix *matrix)
{
    return (int64_t)matrix->size[0] * matrix->size[1] * matrix->size[2];
}

bool ht_matrix_turn(ht_step *step, ht_matrix *matrix)
{
    const int64_t count = ht_matrix_count(matrix);
    double *weights = step->allocate(step, count * matrix->sets, sizeof *weights);
    for (int64_t i = 0; weights && i < count * matrix->sets; i++)
        weights[i] = matrix->weights[i - i % count + count - 1 - i % count];
    for (int axis = 0; axis < 3; axis++)
        matrix->centre[axis] = matrix->size[axis] - 1 - matrix->centre[axis];
    matrix->weights = weights;
    return weights != NULL;
}

static double weight_at(const ht_matrix *matrix, int set, int x, int y, int z)
{
    return matrix
        ->weights[(((int64_t)set * matrix->size[2] + z) * matrix->size[1] + y) * matrix->size[0] +
                  x];
}

static bool is_tap(const ht_matrix *matrix, int x, int y, int z)
{
    for (int set = 0; set < matrix->sets; set++)
        if (weight_at(matrix, set, x, y, z) != 0)
            return true;
    return false;
}

static int64_t count_taps(const ht_matrix *matrix)
{
    int64_t count = 0;
    for (int z = 0; z < matrix->size[2]; z++)
        for (int y = 0; y < matrix->size[1]; y++)
            for (int x = 0; x < matrix->size[0]; x++)
                count += is_tap(matrix, x, y, z);
    return count;
}

static bool starts_run(const ht_matrix *matrix, int x, int y, int z, int run)
{
    for (int i = y; i < y + run; i++)
        if (i == matrix->size[1] || !is_tap(matrix, x, i, z))
            return false;
    return true;
}

/* Appends the matrix's runs to the list, or else the taps that are in none. */
static void append_taps(const ht_matrix *matrix, bool runs, ht_tap_list *list)
{
    for (int z = 0; z < matrix->size[2]; z++)
        for (int x = 0; x < matrix->size[0]; x++)
            for (int y = 0, length; y < matrix->size[1]; y += length) {
                bool is_run = starts_run(matrix, x, y, z, list->run);
                length = is_run ? list->run : 1;
                if (is_run != runs || !is_tap(matrix, x, y, z))
                    continue;
                const int at[3] = {x, y, z};
                for (int axis = 0; axis < 3; axis++)
                    list->places[3 * (list->runs + list->singles) + axis] =
                        at[axis] - matrix->centre[axis];
                double *weights = &list->weights[list->runs * list->run + list->singles];
                for (int set = 0; set < matrix->sets; set++)
                    for (int i = 0; i < length; i++)
                        weights[set * list->stride + i] = weight_at(matrix, set, x, y + i, z);
                ++*(runs ? &list->runs : &list->singles);
            }
}

/* The length of run that takes the fewest reads for a full column. */
static int best_run(int rows)
{
    int best = 1, least = rows * BLOCK_ROWS;
    for (int run = 2; run <= LONGEST_RUN; run++) {
        int reads = rows / run * (BLOCK_ROWS + run - 1) + rows % run * BLOCK_ROWS;
        if (reads < least) {
            least = reads;
            best = run;
        }
    }
    return best;
}

static bool list_taps(ht_step *step, const ht_matrix *matrix, ht_tap_list *list)
{
    int64_t count = count_taps(matrix);
    *list =
        (ht_tap_list){.run = best_run(matrix->size[1]),
                      .places = step->allocate(step, 3 * (count + 1), sizeof(int32_t)),
                      .sets = matrix->sets,
                      .stride = count,
                      .weights = step->allocate(step, count * matrix->sets + 1, sizeof(double))};
    if (!list->places || !list->weights)
        return false;
    for (int axis = 0; axis < 3; axis++) {
        list->centre[axis] = matrix->centre[axis];
        list->halo[axis] = matrix->size[axis] / 2;
    }
    append_taps(matrix, true, list);
    append_taps(matrix, false, list);
    list->dense =
        matrix->size[2] == 1 && list->run == matrix->size[1] && list->runs == matrix->size[0];
    return true;
}

/* The entry to factor around. Among integers the smallest usually leaves both factors whole, so
 * that sums stay exact; otherwise the largest keeps them in range. */
static int64_t find_pivot(const ht_matrix *matrix)
{
    int64_t largest = 0, smallest = -1;
    bool integers = true;
    for (int64_t i = 0; i < ht_matrix_count(matrix); i++) {
        double size = fabs(matrix->weights[i]);
        integers &= size == floor(size);
        if (size > fabs(matrix->weights[largest]))
            largest = i;
        if (size > 0 && (smallest < 0 || size < fabs(matrix->weights[smallest])))
            smallest = i;
    }
    return integers && smallest >= 0 ? smallest : largest;
}

/* Tries to write a matrix as the product of a `column`, with all its planes, and a `row`. */
static bool factor(const ht_matrix *matrix, double *column, double *row)
{
    int64_t pivot = find_pivot(matrix), columns = matrix->size[0];
    for (int64_t x = 0; x < columns; x++)
        row[x] = matrix->weights[pivot - pivot % columns + x] / matrix->weights[pivot];
    for (int64_t i = 0; i < ht_matrix_count(matrix); i++) {
        double weight = matrix->weights[i];
        column[i / columns] = matrix->weights[i - i % columns + pivot % columns];
        if (fabs(column[i / columns] * row[i % columns] - weight) >
            SEPARABLE_TOLERANCE * fabs(weight))
            return false;
    }
    return true;
}

/* The matrix over the divisor, in a window that reaches equally far each way. */
static const double *centred_window(ht_step *step, const ht_matrix *matrix, double divisor)
{
    int64_t sides[3], start = 0;
    for (int axis = 2; axis >= 0; axis--) {
        sides[axis] = matrix->size[axis] | 1;
        start = start * sides[axis] + matrix->size[axis] / 2 - matrix->centre[axis];
    }
    double *window =
        step->allocate(step, sides[0] * sides[1] * sides[2] * matrix->sets, sizeof *window);
    for (int set = 0; window && set < matrix->sets; set++)
        for (int z = 0; z < matrix->size[2]; z++)
            for (int y = 0; y < matrix->size[1]; y++)
                for (int x = 0; x < matrix->size[0]; x++)
                    window[start + ((set * sides[2] + z) * sides[1] + y) * sides[0] + x] =
                        weight_at(matrix, set, x, y, z) / divisor;
    return window;
}

bool ht_correlation_prepare(ht_step *step, const ht_matrix *matrix, double divisor,
                            ht_correlation *correlation)
{
    const int *size = matrix->size, *centre = matrix->centre;
    int64_t rows = (int64_t)size[1] * size[2];
    double *column = step->allocate(step, rows + size[0], sizeof *column);
    if (!column)
        return false;
    double *row = column + rows;
    bool separable = matrix->sets == 1 && count_taps(matrix) > rows + size[0] + PASS_COST &&
                     factor(matrix, column, row);
    *correlation = (ht_correlation){.count = separable ? 2 : 1, .divisor = divisor};
    if (!separable)
        return (correlation->window = centred_window(step, matrix, divisor)) &&
               list_taps(step, matrix, correlation->passes);
    const ht_matrix down = {column, {1, size[1], size[2]}, {0, centre[1], centre[2]}, 1};
    const ht_matrix across = {row, {size[0], 1, 1}, {centre[0], 0, 0}, 1};
    return list_taps(step, &down, &correlation->passes[0]) &&
           list_taps(step, &across, &correlation->passes[1]);
}

/* It and its inverse are then both ordinary floats. */
static bool is_power_of_two(double value)
{
    int exponent = 0;
    return fabs(frexp(value, &exponent)) == 0.5 && exponent > FLT_MIN_EXP &&
           exponent < -FLT_MIN_EXP;
}

const ht_image *ht_correlate(ht_step *step, const ht_image *input,
                             const ht_correlation *correlation, ht_policy policy)
{
    for (int i = 0; i < correlation->count; i++) {
        const ht_tap_list *list = &correlation->passes[i];
        bool last = i == correlation->count - 1;
        const double divisor = last ? correlation->divisor : 1;
        /* A table cannot be empty, so each has one entry to spare. */
        int64_t places = list->runs + list->singles + 1;
        int64_t weights = list->stride * list->sets + 1;
        input = step->pass(step,
                           &(ht_pass){.name = "correlate",
                                      .source = source,
                                      .policy = policy,
                                      .flags = HT_LANES | (last ? 0 : HT_PARTIAL),
                                      .inputs = {input},
                                      .halo = {list->halo[0], list->halo[1], list->halo[2]},
                                      .cpu_block = {1, BLOCK_ROWS},
                                      .gpu_block = {1, BLOCK_ROWS},
                                      .defines = {{"RUN", list->run},
                                                  {"RUNS", list->runs},
                                                  {"SINGLES", list->singles},
                                                  {"DENSE", list->dense},
                                                  {"LEFT", list->centre[0]},
                                                  {"TOP", list->centre[1]},
                                                  {"SETS", list->sets},
                                                  {"BINARY", is_power_of_two(divisor)}},
                                      .weights = correlation->window,
                                      .weight_sets = list->sets,
                                      .constants = {{"divisor", divisor}},
                                      .tables = {{"places", HT_INT32, 3 * places, list->places},
                                                 {"weights", HT_FLOAT64, weights, list->weights}}});
    }
    return input;
}
