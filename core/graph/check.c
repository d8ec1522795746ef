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
        !within(pass->halo.z, 0, MAX_HALO) || !is_block(pass->cpu_block) ||
        !is_block(pass->gpu_block) || !is_block(pass->group) ||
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

static bool check_resample(const ht_pass *pass, GError **error)
{
    if (!within(pass->width, 1, INT32_MAX) || !within(pass->height, 1, INT32_MAX))
        return ht_fail(error, HT_REFUSED,
                       "its result would be %" PRId64 " x %" PRId64
                       " pixels, and a side must be from 1 to %d",
                       pass->width, pass->height, INT32_MAX);
    for (int i = 0; i < 6; i++)
        if (!(fabs(pass->map[i]) < 0x1p40))
            return faulty(error, "a map is out of range");
    if (pass->inputs[1] || pass->halo.z || pass->border == HT_BORDER_EXTRAPOLATE ||
        pass->policy == HT_DIFFERENCE || pass->flags & HT_KEEP_ALPHA)
        return faulty(error, "a resample pass has one input, and no z halo, extrapolation, "
                             "HT_DIFFERENCE or HT_KEEP_ALPHA");
    return true;
}

static bool may_read_table(const ht_pass *pass, int input)
{
    return input > 0 && (input == HT_MAX_INPUTS - 1 || !pass->inputs[input + 1]) &&
           pass->kind == HT_WINDOW && !pass->halo.x && !pass->halo.y && !pass->halo.z &&
           !(pass->flags & HT_PARTIAL);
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
    if (fold && (pass->halo.x || pass->halo.y || pass->halo.z || pass->bands ||
                 pass->flags & (HT_PARTIAL | HT_ALL_BANDS | HT_ALIGNED | HT_KEEP_ALPHA)))
        return faulty(error, "a fold reads one sample of each plane, band by band");
    return check_ranges(pass, error) && check_names(pass, error) && check_inputs(pass, error) &&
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
