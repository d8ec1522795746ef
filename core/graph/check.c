/* Each check names what is wrong. Most blame the filter's author; a limit that a user's parameters
 * can reach, such as the number of bands, gets a message for the user. */
#include "graph/check.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "graph/graph.h"

#define MAX_BANDS 4096
#define MAX_HALO (1 << 24)
#define MAX_BLOCK (1 << 16)
#define MAX_SCRATCH (1 << 24)
#define MAX_STATES 64

static bool faulty(GError **error, const char *what)
{
    return ht_fail(error, HT_REFUSED, "its filter is faulty: %s; tell its author", what);
}

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static bool is_identifier(const char *name)
{
    return *name && !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static bool check_names(const ht_pass *pass, GError **error)
{
    for (int i = 0; i < HT_MAX_NAMED; i++) {
        const ht_named *define = &pass->defines[i], *constant = &pass->constants[i];
        if ((define->name && !is_identifier(define->name)) ||
            (constant->name && !is_identifier(constant->name)))
            return faulty(error, "the name of a define or a constant is no identifier");
        if (define->name &&
            !(fabs(define->value) <= INT32_MAX && rint(define->value) == define->value))
            return faulty(error, "a define is no int");
    }
    for (const ht_table *table = pass->tables; table < pass->tables + HT_MAX_TABLES; table++)
        if (table->name &&
            (!is_identifier(table->name) || !table->data || !within(table->count, 1, INT32_MAX) ||
             table->type == HT_FLOAT16 || !within(table->type, HT_UINT8, HT_FLOAT64)))
            return faulty(error, "a table lacks an identifier, a usable type or data");
    return true;
}

static bool is_block(ht_size size)
{
    return within(size.x, 0, MAX_BLOCK) && within(size.y, 0, MAX_BLOCK);
}

static bool check_ranges(const ht_pass *pass, GError **error)
{
    if (!within(pass->kind, HT_WINDOW, HT_RAW) || !within(pass->policy, HT_CENTRE, HT_OWN) ||
        !within(pass->border, HT_BORDER_STEP, HT_BORDER_WRAP) ||
        !within(pass->type, 0, HT_FLOAT64) || !within(pass->holds, 0, HT_FLOAT64))
        return faulty(error, "a pass has an unknown kind, policy, border or type");
    if (!within(pass->halo.x, 0, MAX_HALO) || !within(pass->halo.y, 0, MAX_HALO) ||
        !within(pass->halo.z, 0, MAX_HALO) || !within(pass->halo_t, 0, MAX_HALO) ||
        !is_block(pass->cpu_block) || !is_block(pass->gpu_block) || !is_block(pass->group) ||
        !within(pass->scratch, 0, MAX_SCRATCH) || !within(pass->states, 0, MAX_STATES))
        return faulty(error, "a pass's halo, block, group, scratch or states is out of range");
    if (!within(pass->bands, 0, MAX_BANDS))
        return ht_fail(error, HT_REFUSED, "its result would have %d bands, and the limit is %d",
                       pass->bands, MAX_BANDS);
    int given = 0;
    for (int i = 0; i < HT_MAX_INPUTS && pass->inputs[i]; i++)
        given += pass->inputs[i]->bands;
    for (int band = 0; pass->band_origins && band < MAX(pass->bands, 1); band++)
        if (!pass->bands || !within(pass->band_origins[band], -1, given - 1))
            return faulty(error, "band_origins needs `bands`, and bands that the input has");
    return true;
}

/* Whether the stack map scales or moves z alone, or t alone. */
static bool maps_one_stack_axis(const ht_pass *pass)
{
    unsigned changed = 0;
    for (int axis = HT_X; axis <= HT_T; axis++)
        for (int i = 0; i <= HT_GRID_AXES; i++)
            if (pass->stack_map[axis][i] != (i == 1 + axis))
                changed |= i == 0 || i == 1 + axis ? 1U << axis : ~0U;
    return changed == 1 << HT_Z || changed == 1 << HT_T;
}

static bool check_resample(const ht_pass *pass, GError **error)
{
    if (!within(pass->width, 1, INT32_MAX) || !within(pass->height, 1, INT32_MAX))
        return ht_fail(error, HT_REFUSED,
                       "its result would be %" PRId64 " x %" PRId64
                       " pixels, and a side must be from 1 to %d",
                       pass->width, pass->height, INT32_MAX);
    if ((pass->depth || pass->frames) &&
        (!within(pass->depth, 1, INT32_MAX) || !within(pass->frames, 1, INT32_MAX / pass->depth)))
        return ht_fail(error, HT_REFUSED,
                       "its result would have %" PRId64 " planes along z and %" PRId64
                       " along t, and it may have from 1 to %d in all",
                       pass->depth, pass->frames, INT32_MAX);
    for (int i = 0; i < 20; i++)
        if (!(fabs(pass->map[i % 6]) < 0x1p40 && fabs(pass->stack_map[i / 5][i % 5]) < 0x1p40))
            return faulty(error, "a map is out of range");
    if (pass->depth &&
        (pass->flags & HT_PARTIAL || ht_node_of(pass->inputs[0])->pass.flags & HT_PARTIAL ||
         (pass->flags & HT_OVERSHOOTS && !maps_one_stack_axis(pass))))
        return faulty(error,
                      "a pass with a stack_map stands alone, and may overshoot only if it maps z "
                      "or t alone");
    if (pass->inputs[1] || (!pass->depth && (pass->halo.z || pass->halo_t)) ||
        pass->border == HT_BORDER_EXTRAPOLATE || pass->policy == HT_DIFFERENCE ||
        pass->flags & HT_KEEP_ALPHA)
        return faulty(error, "a resample pass has one input, and no extrapolation, HT_DIFFERENCE "
                             "or HT_KEEP_ALPHA, nor a halo across planes without a stack_map");
    return true;
}

static bool check_runs(const ht_pass *pass, GError **error)
{
    const unsigned runs = pass->flags & (HT_RUNS_Z | HT_RUNS_T);
    if (runs && (runs == (HT_RUNS_Z | HT_RUNS_T) || pass->kind != HT_WINDOW ||
                 pass->policy == HT_CENTRE || pass->flags & HT_ALL_BANDS))
        return faulty(error, "runs go along one axis of a window, band by band, and not under "
                             "HT_CENTRE");
    return true;
}

static bool check_weights(const ht_pass *pass, GError **error)
{
    if (pass->weights &&
        (pass->kind != HT_WINDOW || pass->inputs[1] || pass->halo_t ||
         (pass->policy != HT_AVERAGE && pass->policy != HT_DIFFERENCE) ||
         pass->flags & (HT_ALIGNED | HT_RUNS_Z | HT_RUNS_T | HT_SELECTS) ||
         pass->tables[HT_MAX_TABLES - 1].name || !within(pass->weight_sets, 0, MAX_BANDS) ||
         ht_pass_taps(pass) * (double)MAX(pass->weight_sets, 1) > INT32_MAX))
        return faulty(error, "weights need a plain, linear window on one input, and a free table");
    return true;
}

static bool may_read_table(const ht_pass *pass, int input)
{
    return input > 0 && (input == HT_MAX_INPUTS - 1 || !pass->inputs[input + 1]) &&
           pass->kind == HT_WINDOW && !ht_pass_has_halo(pass) && !(pass->flags & HT_PARTIAL);
}

static bool check_inputs(const ht_pass *pass, GError **error)
{
    int bands = 1;
    for (int i = 0; i < HT_MAX_INPUTS && pass->inputs[i]; i++) {
        const ht_image *input = pass->inputs[i];
        const ht_pass *before = &ht_node_of(input)->pass;
        bool is_table = ht_node_is_table(ht_node_of(input));
        if (is_table && !may_read_table(pass, i))
            return faulty(error, "a table is the last input of a window pass with no halo");
        if (!is_table &&
            (input->width != pass->inputs[0]->width || input->height != pass->inputs[0]->height))
            return faulty(error, "the inputs of a pass differ in size");
        if (before->flags & HT_PARTIAL &&
            (before->policy != pass->policy ||
             (before->kind == HT_RESAMPLE) != (pass->kind == HT_RESAMPLE)))
            return faulty(error, "a partial result is read by a pass of another policy or kind");
        if (!pass->bands && input->bands > 1 && bands > 1 && input->bands != bands)
            return ht_fail(error, HT_REFUSED,
                           "its inputs have %d and %d bands; they must have as many, or one", bands,
                           input->bands);
        bands = MAX(bands, input->bands);
    }
    bool linear = pass->policy == HT_AVERAGE || pass->policy == HT_DIFFERENCE;
    if (linear && (pass->flags & HT_ALL_BANDS || (pass->bands && pass->bands != bands)))
        return faulty(error, "HT_AVERAGE and HT_DIFFERENCE work band by band");
    return true;
}

bool ht_check_pass(const ht_pass *pass, GError **error)
{
    bool fold = pass->kind == HT_FOLD_Z || pass->kind == HT_FOLD_T;
    if (fold && (ht_pass_has_halo(pass) || pass->bands ||
                 pass->flags & (HT_PARTIAL | HT_ALL_BANDS | HT_ALIGNED | HT_KEEP_ALPHA)))
        return faulty(error, "a fold reads one sample of each plane, band by band");
    return check_ranges(pass, error) && check_names(pass, error) && check_inputs(pass, error) &&
           check_runs(pass, error) && check_weights(pass, error) &&
           (pass->kind != HT_RESAMPLE || check_resample(pass, error));
}

bool ht_check_result(const ht_image *image, GError **error)
{
    static const int least_bands[] = {
        [HT_GRAY] = 1, [HT_RGB] = 3, [HT_PALETTE] = 1, [HT_CMYK] = 4, [HT_LAB] = 3};
    if (ht_node_of(image)->pass.flags & HT_PARTIAL)
        return faulty(error, "its result is partial");
    if (!within(image->type, HT_UINT8, HT_FLOAT64) || !within(image->colour, HT_GRAY, HT_LAB) ||
        image->bands < least_bands[image->colour] || !within(image->alpha, -1, image->bands - 1))
        return faulty(error, "its result's type, colour or alpha does not fit it");
    return true;
}
