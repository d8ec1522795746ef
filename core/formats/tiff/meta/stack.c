/* A convention gives either the sizes and order of its axes, or the place of each single page. Both
 * become a list of axes here. */
#include "formats/tiff/meta/stack.h"

#include <math.h>
#include <string.h>

void ht_tiff_stack_clear(ht_tiff_stack *stack)
{
    g_free(stack->pages);
    g_free(stack->name);
    for (int64_t channel = 0; stack->labels && channel < stack->channels; channel++)
        g_free((char *)stack->labels[channel].name);
    g_free(stack->labels);
    for (int axis = 0; axis < 4; axis++)
        g_free(stack->units[axis]);
    *stack = (ht_tiff_stack){0};
}

static void clear_element(void *stack)
{
    ht_tiff_stack_clear(stack);
}

GArray *ht_tiff_stacks_new(void)
{
    GArray *stacks = g_array_new(false, false, sizeof(ht_tiff_stack));
    g_array_set_clear_func(stacks, clear_element);
    return stacks;
}

void ht_tiff_stack_step(ht_tiff_stack *stack, int axis, double step, const char *unit)
{
    if (!isnormal(step))
        return;
    stack->spacing[axis] = fabs(step);
    g_free(stack->units[axis]);
    /* Makers write the µ in Latin-1. */
    stack->units[axis] = !unit || !*unit ? NULL
                         : g_utf8_validate(unit, -1, NULL)
                             ? g_strdup(unit)
                             : g_convert(unit, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}

void ht_tiff_stack_follow_order(ht_tiff_stack *stack)
{
    stack->axes.count = 0;
    for (int i = 2; i >= 0; i--) {
        char name = stack->order[i];
        int64_t size = name == 'C' ? stack->channels : name == 'Z' ? stack->depth : stack->frames;
        ht_tiff_axes_add(&stack->axes, name, (double)size);
    }
}

bool ht_tiff_stack_arrange(ht_tiff_stack *stack, const ht_tiff_plane *planes, int64_t count,
                           const char *order)
{
    enum { C, Z, T, AXES };
    int64_t low[AXES], size[AXES], box = 1;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t high = low[axis] = planes[0].at[axis];
        for (int64_t i = 1; i < count; i++) {
            low[axis] = MIN(low[axis], planes[i].at[axis]);
            high = MAX(high, planes[i].at[axis]);
        }
        size[axis] = high - low[axis] + 1;
        box *= size[axis];
        if (box > count)
            return false;
    }
    stack->channels = size[C];
    stack->depth = size[Z];
    stack->frames = size[T];
    stack->first_channel = low[C];
    memcpy(stack->order, order, sizeof stack->order);
    ht_tiff_stack_follow_order(stack);
    stack->pages = g_new(int64_t, box);
    for (int64_t i = 0; i < box; i++)
        stack->pages[i] = -1;
    for (int64_t i = 0; i < count; i++) {
        const int64_t *at = planes[i].at;
        stack->pages[((at[T] - low[T]) * size[Z] + at[Z] - low[Z]) * size[C] + at[C] - low[C]] =
            planes[i].page;
    }
    for (int64_t i = 0; i < box; i++)
        if (stack->pages[i] < 0)
            return false;
    return true;
}
