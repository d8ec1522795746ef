/* Correlation with any matrix. */
#ifndef HT_PLUGINS_CORRELATE_H
#define HT_PLUGINS_CORRELATE_H

#include <halotile/plugin.h>

#define HT_MAX_MATRIX_SIDE 255

typedef struct ht_matrix {
    const double *weights; /* row after row, plane after plane */
    int size[3];           /* along x, y and z */
    int centre[3];         /* the entry that lies on the output sample */
    int sets;              /* of weights, one after another; band b takes set b % sets */
} ht_matrix;

/* One pass's nonzero weights, as correlate.cl takes them. */
typedef struct ht_tap_list {
    int run, runs, singles;
    int centre[3], halo[3];
    bool dense;
    int32_t *places;
    int sets;
    int64_t stride; /* from one set of weights to the next */
    double *weights;
} ht_tap_list;

/* A matrix made ready, for any number of uses: one pass, or two if it is separable. */
typedef struct ht_correlation {
    int count;
    ht_tap_list passes[2];
    double divisor;
    const double *window; /* for one pass: as ht_pass.weights */
} ht_correlation;

/* The matrix in an argument, centred as SciPy does. */
ht_matrix ht_matrix_of(const ht_arg *arg);
/* Refuses one that is too large, blames `param`, and returns false. */
bool ht_matrix_check(ht_step *step, const char *param, const ht_matrix *matrix);
/* Both of those. */
bool ht_matrix_read(ht_step *step, const char *param, ht_matrix *matrix);
/* Of one set. */
int64_t ht_matrix_count(const ht_matrix *matrix);

/* Turns the matrix about its centre, so that to correlate with it is to convolve. */
bool ht_matrix_turn(ht_step *step, ht_matrix *matrix);

/* It returns false after a refusal. */
bool ht_correlation_prepare(ht_step *step, const ht_matrix *matrix, double divisor,
                            ht_correlation *correlation);

/* `policy` is HT_AVERAGE or HT_DIFFERENCE. */
const ht_image *ht_correlate(ht_step *step, const ht_image *input,
                             const ht_correlation *correlation, ht_policy policy);

#endif
