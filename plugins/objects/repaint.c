/* Unsigned integers that are all valid are read as labels and stored in their own type, which needs
 * no kernel. All other samples pass through as floats, in which NaN marks the invalid ones. */
#include <string.h>

#include "../common/span.h"
#include "objects.h"

ht_reading ht_exact_reading(const ht_image *image)
{
    const ht_type holds = image->holds;
    if (!image->may_be_invalid && (holds == HT_UINT8 || holds == HT_UINT16 || holds == HT_UINT32))
        return HT_AS_LABELS;
    return ht_float_type(holds) == HT_FLOAT32 ? HT_AS_FLOAT : HT_AS_DOUBLE;
}

/* The inner loop has a fixed length so that compilers vectorise it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NARROW(name, T)                                                                            \
    static void name(T *restrict to, const uint32_t *restrict from, int64_t count)                 \
    {                                                                                              \
        int64_t x = 0;                                                                             \
        for (; x + 16 <= count; x += 16)                                                           \
            for (int k = 0; k < 16; k++)                                                           \
                to[x + k] = (T)from[x + k];                                                        \
        for (; x < count; x++)                                                                     \
            to[x] = (T)from[x];                                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

NARROW(narrow_to_uint8, uint8_t)
NARROW(narrow_to_uint16, uint16_t)

void ht_copy_repainted(ht_block *block)
{
    const ht_type type = ((const ht_tallying *)block->user)->stores;
    const int64_t bytes = type == HT_FLOAT64 ? 8 : 4;
    for (int64_t row = 0; row < block->height * block->depth; row++) {
        const void *from = (const char *)block->in[0] + ht_input_offset(block, row) * bytes;
        const int64_t to = ht_output_offset(block, row);
        if (type == HT_UINT8)
            narrow_to_uint8((uint8_t *)block->out + to, from, block->width);
        else if (type == HT_UINT16)
            narrow_to_uint16((uint16_t *)block->out + to, from, block->width);
        else
            memcpy((char *)block->out + to * bytes, from, block->width * bytes);
    }
}

ht_image *ht_add_repainting(ht_step *step, ht_host_pass pass, bool (*run)(ht_block *block))
{
    ht_tallying *self = pass.user;
    const ht_type holds = step->inputs[0]->holds;
    pass.run = run;
    pass.stores = self->stores = self->rule.as == HT_AS_LABELS ? holds : ht_float_type(holds);
    pass.flags |= HT_SELECTS;
    ht_image *result = step->paint(step, &pass);
    if (result)
        result->angles = step->inputs[0]->angles;
    return result;
}
