/* Goes through the directories in order, and attaches each reduced page or mask to a full page
 * before it. Flags are often missing or wrong, so sizes count as evidence too. */
#include "formats/tiff/series/classify.h"

#include <math.h>

enum { MAX_LEVELS = 64, THUMBNAIL_SIDE = 320 };

static bool same_size(const ht_tiff_page *a, const ht_tiff_page *b)
{
    return a->width == b->width && a->height == b->height;
}

static bool is_smaller(const ht_tiff_page *page, const ht_tiff_page *than)
{
    return page->width <= than->width && page->height <= than->height && !same_size(page, than);
}

/* Whether one factor gives both sides, but for rounding, or padding to whole tiles. */
static bool could_be_level(const ht_tiff_page *level, const ht_tiff_page *full)
{
    if (!is_smaller(level, full) || level->width < 1 || level->height < 1 ||
        level->samples != full->samples || level->format != full->format)
        return false;
    if (level->tiled)
        return true;
    double across = (double)level->width / (double)full->width;
    double down = (double)level->height / (double)full->height;
    return fabs(across - down) <= 2 / (double)full->width + 2 / (double)full->height;
}

/* Levels are kept from largest to smallest, whatever their order in the file. */
static bool attach_level(ht_tiff_page *full, ht_tiff_page *level)
{
    if (!full || !could_be_level(level, full))
        return false;
    ht_tiff_page *above = full;
    int depth = 0;
    for (const ht_tiff_page *other = full->smaller; other; other = other->smaller)
        if (same_size(other, level) || ++depth == MAX_LEVELS)
            return false;
    while (above->smaller && is_smaller(level, above->smaller))
        above = above->smaller;
    level->smaller = above->smaller;
    above->smaller = level;
    return true;
}

static bool attach_mask(ht_tiff_page *full, ht_tiff_page *mask)
{
    /* Of a mask for each band, the first stands for all. */
    if ((mask->samples != 1 && mask->samples != full->samples) || mask->bits > 8 ||
        mask->depth != full->depth || mask->format != SAMPLEFORMAT_UINT)
        return false;
    for (ht_tiff_page *level = full; level; level = level->smaller) {
        if (same_size(level, mask) && !level->mask) {
            level->mask = mask;
            return true;
        }
    }
    return false;
}

/* EXIF puts a thumbnail in the second and last directory, and gives it no flag. */
static bool is_camera_thumbnail(const ht_tiff_page *pages, int64_t count, int64_t index)
{
    const ht_tiff_page *page = &pages[index];
    if (index != 1 || count != 2 || !pages[0].from_camera || page->numbered || page->tiled)
        return false;
    int64_t side = MAX(page->width, page->height);
    return side <= THUMBNAIL_SIDE && side <= MAX(pages[0].width, pages[0].height) / 2 &&
           (!page->from_camera || page->compression == COMPRESSION_OJPEG || side <= 160);
}

typedef struct context {
    ht_tiff_page *first, *current; /* full pages */
    GPtrArray *run;                /* alike ones up to `current`, with no level between them */
    guint served;                  /* how many of those have had the last size of level */
    const ht_tiff_page *last_level;
    bool aperio;
    bool in_preview; /* the last directory of the main chain was no full page */
} context;

/* Levels in the main chain that follow a run of alike pages go to each of them in turn, as in
 * QPTIFF. So does the one pyramid that GDAL appends, which is the first page's. */
static bool attach_in_turn(context *context, ht_tiff_page *level)
{
    guint turn = context->served > 0 && same_size(level, context->last_level) ? context->served : 0;
    if (turn >= context->run->len || !attach_level(context->run->pdata[turn], level))
        return attach_level(context->first, level);
    context->served = turn + 1;
    context->last_level = level;
    return true;
}

static void note_page(context *context, ht_tiff_page *page)
{
    if (context->current && (context->current->smaller || context->served > 0 ||
                             !ht_tiff_pages_alike(context->current, page)))
        g_ptr_array_set_size(context->run, 0);
    g_ptr_array_add(context->run, page);
    context->served = 0;
    context->current = page;
    context->first = context->first ? context->first : page;
}

static ht_tiff_role role_of(context *context, ht_tiff_page *page)
{
    ht_tiff_page *current = context->current;
    /* Some writers end the chain with a directory that is empty, or holds only notes. */
    if (current && page->width == 0 && page->height == 0 && page->offsets.count == 0)
        return HT_ROLE_OTHER;
    if (page->is_mask && current)
        return attach_mask(current, page) || attach_mask(context->first, page) ? HT_ROLE_MASK
                                                                               : HT_ROLE_OTHER;
    if (context->aperio && current && !page->reduced && !page->nested && is_smaller(page, current))
        return page->tiled && attach_level(current, page) ? HT_ROLE_LEVEL : HT_ROLE_THUMBNAIL;
    /* Cameras may put a preview in the main chain, and the picture below it. */
    if (!page->reduced && (!page->nested || (context->in_preview && page->width > 0)))
        return HT_ROLE_PAGE;
    /* Some writers flag every page of a stack as reduced. */
    if (current && current->reduced && !page->nested && same_size(page, current))
        return HT_ROLE_PAGE;
    if (page->nested ? attach_level(current, page) : attach_in_turn(context, page))
        return HT_ROLE_LEVEL;
    return page->reduced ? HT_ROLE_THUMBNAIL : HT_ROLE_OTHER;
}

static bool has_full_page(const ht_tiff_page *pages, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (pages[i].role == HT_ROLE_PAGE && !pages[i].reduced && !pages[i].is_mask &&
            pages[i].width > 0)
            return true;
    return false;
}

void ht_tiff_classify(ht_tiff_page *pages, int64_t count, bool aperio)
{
    g_autoptr(GPtrArray) run = g_ptr_array_new();
    context context = {.run = run, .aperio = aperio};
    /* The sub-directories of a label or a thumbnail take its role. */
    for (int64_t i = 1; i < count; i++)
        if (pages[i].nested && pages[i - 1].role != HT_ROLE_PAGE)
            pages[i].role = pages[i - 1].role;
    /* A file of nothing but levels, as GDAL's .ovr is, starts with its largest. */
    bool promote = !has_full_page(pages, count);
    for (int64_t i = 0; i < count; i++) {
        ht_tiff_page *page = &pages[i];
        if (i == 0 && promote)
            page->role = HT_ROLE_PAGE;
        else if (page->role != HT_ROLE_PAGE)
            continue;
        else if (context.current && !page->reduced && is_camera_thumbnail(pages, count, i))
            page->role = HT_ROLE_THUMBNAIL;
        else
            page->role = role_of(&context, page);
        if (page->role == HT_ROLE_PAGE)
            note_page(&context, page);
        if (!page->nested)
            context.in_preview = page->role != HT_ROLE_PAGE;
    }
}
