/* A halo would have each block of a painted label image made up to nine times, or stored. So a
 * block is read without one and notes its rim, and the rims are later laid side by side. */
#include "table/outline.h"

#include <glib.h>
#include <string.h>

enum { RIM = 2 * HT_OUTLINE_REACH, SIDES = 4 };
enum { STRAIGHT, DIAGONAL, BENDING, NONE };

static inline bool is_border(const uint32_t *at, int64_t row, uint32_t label)
{
    return *at == label &&
           ((at[-1] ^ label) | (at[1] ^ label) | (at[-row] ^ label) | (at[row] ^ label));
}

void ht_outline_add(ht_outline *outline, const uint32_t *labels, int64_t row, int64_t length)
{
    /* By how many border pixels touch the pixel at its sides, and at its corners. */
    static const uint8_t kinds[5][5] = {{NONE, NONE, DIAGONAL, NONE, NONE},
                                        {NONE, BENDING, BENDING, DIAGONAL, NONE},
                                        {STRAIGHT, STRAIGHT, STRAIGHT, NONE, NONE},
                                        {STRAIGHT, STRAIGHT, STRAIGHT, NONE, NONE},
                                        {NONE, NONE, NONE, NONE, NONE}};
    const uint32_t label = *labels;
    for (const uint32_t *at = labels; at < labels + length; at++) {
        if (!is_border(at, row, label))
            continue;
        int sides = is_border(at - 1, row, label) + is_border(at + 1, row, label) +
                    is_border(at - row, row, label) + is_border(at + row, row, label);
        int corners = is_border(at - row - 1, row, label) + is_border(at - row + 1, row, label) +
                      is_border(at + row - 1, row, label) + is_border(at + row + 1, row, label);
        if (kinds[sides][corners] != NONE)
            outline->counts[kinds[sides][corners]]++;
    }
}

double ht_outline_length(const ht_outline *outline)
{
    return (double)outline->counts[STRAIGHT] + (double)outline->counts[DIAGONAL] * G_SQRT2 +
           (double)outline->counts[BENDING] * ((1 + G_SQRT2) / 2);
}

/* ---- Rims ---- */

typedef struct box {
    int64_t x, y, width, height;
} box;

/* The four sides of a rim do not overlap, and some are empty if the box is thin. */
static box side_of(box whole, int64_t thickness, int side)
{
    const int64_t top = MIN(thickness, whole.height), bottom = MIN(thickness, whole.height - top);
    const int64_t left = MIN(thickness, whole.width), right = MIN(thickness, whole.width - left);
    const int64_t between = whole.height - top - bottom;
    const box sides[SIDES] = {{whole.x, whole.y, whole.width, top},
                              {whole.x, whole.y + top + between, whole.width, bottom},
                              {whole.x, whole.y + top, left, between},
                              {whole.x + whole.width - right, whole.y + top, right, between}};
    return sides[side];
}

bool ht_outline_note_rim(ht_block *block)
{
    const box whole = {0, 0, block->width, block->height};
    int64_t inner = MAX(whole.width - RIM - RIM, 0) * MAX(whole.height - RIM - RIM, 0);
    uint32_t *note =
        block->note(block, (whole.width * whole.height - inner) * (int64_t)sizeof *note);
    for (int i = 0; note && i < SIDES; i++) {
        const box side = side_of(whole, RIM, i);
        for (int64_t y = side.y; y < side.y + side.height; y++, note += side.width)
            memcpy(note, (uint32_t *)block->in[0] + y * block->row + side.x,
                   side.width * sizeof *note);
    }
    return note != NULL;
}

/* Copies what lies within `padded` of the rim of the block that covers `from`. */
static void paste_rim(uint32_t *labels, int64_t row, box padded, box from, const uint32_t *note)
{
    for (int i = 0; i < SIDES; i++) {
        const box side = side_of(from, RIM, i);
        const int64_t left = MAX(side.x, padded.x);
        const int64_t right = MIN(side.x + side.width, padded.x + padded.width);
        const int64_t bottom = MIN(side.y + side.height, padded.y + padded.height);
        for (int64_t y = MAX(side.y, padded.y); y < bottom && left < right; y++)
            memcpy(labels + y * row + left, note + (y - side.y) * side.width + (left - side.x),
                   (right - left) * sizeof *note);
        note += side.width * side.height;
    }
}

/* Returns the place of the block's first pixel in the scratch memory. */
static const uint32_t *lay_out_rims(const ht_block *block, const ht_notes *rims)
{
    const int64_t reach = HT_OUTLINE_REACH, *size = block->grid->size, *full = block->grid->block;
    const box padded = {-reach, -reach, block->width + 2 * reach, block->height + 2 * reach};
    uint32_t *labels = (uint32_t *)block->scratch + reach * block->row + reach;
    for (int i = 0; i < SIDES; i++) {
        const box side = side_of(padded, reach, i);
        for (int64_t y = side.y; y < side.y + side.height; y++)
            memset(labels + y * block->row + side.x, 0, side.width * sizeof *labels);
    }
    const int64_t right = MIN(block->x + block->width + reach, size[0]);
    const int64_t bottom = MIN(block->y + block->height + reach, size[1]);
    for (int64_t y = MAX(block->y - reach, 0) / full[1] * full[1]; y < bottom; y += full[1])
        for (int64_t x = MAX(block->x - reach, 0) / full[0] * full[0]; x < right; x += full[0]) {
            const box from = {x - block->x, y - block->y, MIN(full[0], size[0] - x),
                              MIN(full[1], size[1] - y)};
            int64_t index =
                block->index + from.y / full[1] * block->grid->count[0] + from.x / full[0];
            paste_rim(labels, block->row, padded, from, rims->of(rims, index, NULL));
        }
    return labels;
}

bool ht_outline_of_rim(const ht_block *block, const ht_notes *rims,
                       bool (*found)(void *user, uint32_t label, const ht_outline *outline),
                       void *user)
{
    const uint32_t *labels = lay_out_rims(block, rims);
    ht_outline outline = {0};
    uint32_t label = 0;
    for (int i = 0; i < SIDES; i++) {
        const box side = side_of((box){0, 0, block->width, block->height}, HT_OUTLINE_REACH, i);
        for (int64_t y = side.y; y < side.y + side.height; y++)
            for (int64_t x = side.x; x < side.x + side.width; x++) {
                const uint32_t *at = labels + y * block->row + x;
                if (!*at)
                    continue;
                if (label && *at != label) {
                    if (!found(user, label, &outline))
                        return false;
                    outline = (ht_outline){0};
                }
                label = *at;
                ht_outline_add(&outline, at, block->row, 1);
            }
    }
    return !label || found(user, label, &outline);
}
