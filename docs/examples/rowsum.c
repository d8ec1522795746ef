/* A whole-image filter: each sample becomes the sum of those from the start of its row up to it. */
#include <halotile/plugin.h>

/* Survey: a block's note is the sum of each of its rows. */
static bool sum_rows(ht_block *block)
{
    uint64_t *sums = block->note(block, block->height * (int64_t)sizeof *sums);
    const uint32_t *in = block->in[0];
    for (int64_t y = 0; sums && y < block->height; y++)
        for (int64_t x = 0; x < block->width; x++)
            sums[y] += in[y * block->row + x];
    return sums != NULL;
}

/* Solve: each note also takes in the one to its left, which has taken in all before it. */
static void add_up(const ht_grid *grid, const ht_notes *notes)
{
    for (int64_t index = 0; index < grid->blocks; index++) {
        if (index % grid->count[0] == 0)
            continue;
        int64_t bytes;
        uint64_t *sums = notes->of(notes, index, &bytes);
        const uint64_t *left = notes->of(notes, index - 1, NULL);
        for (int64_t y = 0; y < bytes / (int64_t)sizeof *sums; y++)
            sums[y] += left[y];
    }
}

/* Paint: each row starts from the sum of all that lies to the left of the block. */
static bool paint_sums(ht_block *block)
{
    const ht_notes *notes = block->user;
    const uint64_t *left = block->x > 0 ? notes->of(notes, block->index - 1, NULL) : NULL;
    const uint32_t *in = block->in[0];
    double *out = block->out;
    for (int64_t y = 0; y < block->height; y++) {
        uint64_t sum = left ? left[y] : 0;
        for (int64_t x = 0; x < block->width; x++) {
            sum += in[y * block->row + x];
            out[y * block->out_row + x] = (double)sum;
        }
    }
    return true;
}

static const ht_image *build(ht_step *step)
{
    const ht_grid *grid =
        step->grid(step, &(ht_grid_request){.per_plane = true, .bytes_per_pixel = 20});
    ht_host_pass pass = {
        .grid = grid, .inputs = {{step->inputs[0], HT_AS_LABELS}}, .run = sum_rows};
    const ht_notes *notes = step->survey(step, &pass);
    if (!notes)
        return NULL;
    if (!grid->checking)
        add_up(grid, notes);
    pass.run = paint_sums;
    pass.user = (void *)notes;
    pass.stores = pass.type = HT_FLOAT64;
    pass.flags = HT_NEW_MEANING;
    return step->paint(step, &pass);
}

static const ht_filter rowsum = {
    .name = "rowsum",
    .summary = "The running sum of whole numbers along each row",
    .build = build,
};

HT_PLUGIN(&rowsum);
