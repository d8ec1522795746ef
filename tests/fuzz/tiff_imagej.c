/* Parses any text as the description of an ImageJ file and of an Aperio slide. */
#include <math.h>

#include "formats/tiff/meta/descriptions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(ht_tiff_stack *stack)
{
    g_assert_true(stack->channels >= 1 && stack->depth >= 1 && stack->frames >= 1);
    g_assert_true(stack->channels * stack->depth * stack->frames <= INT32_MAX);
    for (int axis = 0; axis < 4; axis++) {
        g_assert_true(isfinite(stack->spacing[axis]) && stack->spacing[axis] >= 0);
        g_assert_true(!stack->units[axis] || g_utf8_validate(stack->units[axis], -1, NULL));
    }
    ht_tiff_stack_clear(stack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *imagej = g_strconcat("ImageJ=\nunit=", text, NULL);
    g_autofree char *aperio = g_strconcat("Aperio", text, NULL);
    ht_tiff_stack stack;
    g_assert_true(ht_tiff_parse_imagej(imagej, &stack));
    check(&stack);
    g_assert_true(ht_tiff_parse_aperio(aperio, &stack));
    check(&stack);
    return 0;
}
