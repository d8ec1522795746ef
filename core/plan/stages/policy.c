/* An average over invalid samples, for example, becomes three passes: one splits each band into
 * values and weights, the filter's own pass sums both, and one divides them. A separable filter is
 * a chain of passes, and gets one split before the chain and one division after it. */
#include "plan/stages/policy.h"

#include "plan/stages/bound.h"

/* A run of partial passes and the pass that ends it, all under one policy. */
typedef struct chain {
    const ht_node *origin; /* the first input of its first pass */
    bool invalid, weighted_by_alpha;
    ht_resampling resampling;
} chain;

struct ht_policies {
    ht_graph *graph;
    ht_prepare *prepare;
    void *user;
    GHashTable *chains; /* by partial node */
};

ht_policies *ht_policies_new(ht_graph *graph, ht_prepare *prepare, void *user)
{
    ht_policies *self = g_new(ht_policies, 1);
    *self = (ht_policies){graph, prepare, user, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return self;
}

void ht_policies_free(ht_policies *policies)
{
    g_hash_table_unref(policies->chains);
    g_free(policies);
}

/* Preparing may add nodes, which must come first, so it works on a copy that is not yet in the
 * graph. */
static ht_node *add(ht_policies *self, const ht_node *like)
{
    ht_node pending = *like;
    self->prepare(self->user, &pending);
    ht_node_update_validity(&pending);
    return ht_graph_add(self->graph, &pending);
}

static ht_node *add_core(ht_policies *self, const ht_node *beside, ht_pass pass)
{
    pass.policy = HT_OWN;
    return ht_graph_add_core(self->graph, beside->step, pass);
}

static const ht_node *scale_by_alpha(ht_policies *self, const ht_node *beside, const char *name,
                                     const ht_node *input, int alpha)
{
    return add_core(self, beside,
                    (ht_pass){.name = name,
                              .inputs = {&input->image},
                              .defines = {{"ALPHA", alpha}},
                              .constants = {{"unit", 1}}});
}

static int group_count(const ht_node *pass)
{
    return pass->pass.policy == HT_AVERAGE ? 3 : 2;
}

/* The split is partial, so that the border rule extends the samples and not their weights. */
static const ht_node *split(ht_policies *self, const ht_node *pass, const ht_node *input)
{
    bool window = pass->pass.kind != HT_RESAMPLE;
    ht_node pending = {.step = pass->step,
                       .pass = {.name = "split",
                                .flags = window ? HT_PARTIAL : 0,
                                .inputs = {&input->image},
                                .border = window ? pass->pass.border : HT_BORDER_STEP,
                                .bands = input->image.bands * group_count(pass)},
                       .input_count = 1};
    self->prepare(self->user, &pending);
    return ht_node_make_valid(add_core(self, pass, pending.pass));
}

static const ht_node *merge(ht_policies *self, const ht_node *pass, const ht_node *sums,
                            const chain *of)
{
    bool resampled = pass->pass.kind == HT_RESAMPLE;
    return add_core(self, pass,
                    (ht_pass){.name = pass->pass.policy == HT_AVERAGE ? "renormalise" : "recentre",
                              .flags = resampled ? HT_MAKES_INVALID : 0,
                              .inputs = {&sums->image, resampled ? NULL : &of->origin->image},
                              .bands = pass->image.bands,
                              .defines = {{"RESAMPLED", resampled}}});
}

static chain begin_chain(const ht_node *pass)
{
    const ht_image *first = pass->pass.inputs[0];
    return (chain){.origin = ht_node_of(first),
                   .invalid = pass->pass.kind == HT_RESAMPLE ? first->may_be_invalid
                                                             : ht_node_reads_invalid(pass),
                   .weighted_by_alpha = pass->pass.policy == HT_AVERAGE && first->alpha >= 0 &&
                                        !first->premultiplied,
                   .resampling = HT_NO_RESAMPLING};
}

static chain find_chain(const ht_policies *self, const ht_node *pass)
{
    for (int i = 0; i < pass->input_count; i++) {
        const chain *begun = g_hash_table_lookup(self->chains, ht_node_input(pass, i));
        if (begun)
            return *begun;
    }
    return begin_chain(pass);
}

static void enter_linear(ht_policies *self, ht_node *pending, const chain *of)
{
    for (int i = 0; i < pending->input_count; i++) {
        const ht_node *input = ht_node_input(pending, i);
        if (g_hash_table_contains(self->chains, input))
            continue;
        if (of->weighted_by_alpha)
            input = scale_by_alpha(self, pending, "premultiply", input, of->origin->image.alpha);
        pending->pass.inputs[i] = &(of->invalid ? split(self, pending, input) : input)->image;
    }
    if (of->invalid)
        pending->image.bands *= group_count(pending);
    if (of->invalid && pending->pass.kind != HT_RESAMPLE)
        pending->pass.border = HT_BORDER_STEP; /* The split has extended the samples. */
}

static const ht_node *leave_chain(ht_policies *self, const ht_node *pass, const ht_node *result,
                                  const chain *of)
{
    if (pass->pass.policy == HT_SKIP && of->origin->image.may_be_invalid)
        return add_core(self, pass,
                        (ht_pass){.name = "restore",
                                  .inputs = {&result->image, &of->origin->image},
                                  .bands = pass->image.bands,
                                  .holds = pass->image.holds});
    const ht_node *sums = result;
    if (pass->pass.policy != HT_SKIP && of->invalid)
        result = merge(self, pass, result, of);
    if (of->weighted_by_alpha)
        result = scale_by_alpha(self, pass, "unpremultiply", result, of->origin->image.alpha);
    if (pass->pass.kind == HT_RESAMPLE && pass->pass.flags & HT_OVERSHOOTS &&
        (of->invalid || of->origin->image.alpha >= 0))
        result = ht_bound_add(self->graph, &of->resampling, of->origin, result,
                              of->invalid ? sums : NULL);
    return result;
}

const ht_node *ht_policies_add(ht_policies *policies, const ht_node *pass)
{
    if (pass->pass.policy == HT_CENTRE || pass->pass.policy == HT_OWN)
        return add(policies, pass);

    chain of = find_chain(policies, pass);
    if (pass->pass.kind == HT_RESAMPLE)
        ht_resampling_append(&of.resampling, pass);
    ht_node pending = *pass;
    if (pass->pass.policy != HT_SKIP)
        enter_linear(policies, &pending, &of);
    const ht_node *result = add(policies, &pending);
    if (pass->pass.flags & HT_PARTIAL) {
        g_hash_table_insert(policies->chains, (void *)result, g_memdup2(&of, sizeof of));
        return result;
    }
    /* Later passes take colour and alpha from what the filter said of its result. */
    ht_node *last = (ht_node *)leave_chain(policies, pass, result, &of);
    last->image.alpha = pass->image.alpha;
    last->image.premultiplied = pass->image.premultiplied;
    return last;
}

/* ---- Stored partial results ---- */

static bool is_linear(const ht_node *pass)
{
    return pass->pass.policy == HT_AVERAGE || pass->pass.policy == HT_DIFFERENCE;
}

static const ht_node *first_pass(const ht_node *partial)
{
    for (int i = 0; i < partial->input_count; i++)
        if (ht_node_input(partial, i)->pass.flags & HT_PARTIAL)
            return first_pass(ht_node_input(partial, i));
    return partial;
}

int ht_partial_bands(const ht_node *partial)
{
    bool is_split = is_linear(partial) && begin_chain(first_pass(partial)).invalid;
    return partial->image.bands * (is_split ? group_count(partial) : 1);
}

const ht_node *ht_partial_origin(const ht_node *partial)
{
    chain of = begin_chain(first_pass(partial));
    return of.invalid && (is_linear(partial) || partial->pass.policy == HT_SKIP) ? of.origin : NULL;
}

bool ht_partial_extends(const ht_node *partial)
{
    ht_border border = partial->pass.border;
    for (int i = 0; i < partial->input_count; i++) {
        const ht_node *input = ht_node_input(partial, i);
        if (input->pass.flags & HT_PARTIAL &&
            (input->pass.border != border || !ht_partial_extends(input)))
            return false;
    }
    /* A sum of zeros is zero, but the weight that an average keeps of them is not. */
    if (border == HT_BORDER_CONSTANT)
        return partial->pass.policy == HT_DIFFERENCE ||
               (partial->pass.policy == HT_AVERAGE && !ht_partial_origin(partial));
    return border != HT_BORDER_EXTRAPOLATE && border != HT_BORDER_INVALID;
}

const ht_node *ht_policies_resume(ht_policies *policies, const ht_node *partial, ht_node *leaf,
                                  const ht_node *origin)
{
    leaf->image.bands = ht_partial_bands(partial);
    leaf->image.may_be_invalid = partial->image.may_be_invalid && !is_linear(partial);
    ht_node pending = {.step = partial->step,
                       .pass = {.name = "copy",
                                .flags = HT_PARTIAL,
                                .inputs = {&leaf->image},
                                .border = partial->pass.border,
                                .holds = partial->image.holds},
                       .input_count = 1};
    policies->prepare(policies->user, &pending);
    const ht_node *result = add_core(policies, partial, pending.pass);
    chain of = begin_chain(first_pass(partial));
    of.origin = origin ? origin : of.origin;
    g_hash_table_insert(policies->chains, (void *)result, g_memdup2(&of, sizeof of));
    return result;
}
