#include "formats/tiff/stack.h"

#include <math.h>
#include <string.h>

void ht_tiff_stack_clear(ht_tiff_stack *stack)
{
    g_free(stack->pages);
    g_free(stack->name);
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

bool ht_tiff_is_imagej(const char *description)
{
    return description &&
           (g_str_has_prefix(description, "ImageJ=") || g_str_has_prefix(description, "SCIFIO="));
}

bool ht_tiff_is_ome(const char *description)
{
    return description && *description != '{' && !ht_tiff_is_imagej(description) &&
           (strstr(description, "<OME") || strstr(description, ":OME"));
}

char *ht_tiff_imagej_value(const char *description, const char *key)
{
    g_autofree char *start = g_strconcat("\n", key, "=", NULL);
    const char *value = strstr(description, start);
    if (!value)
        return NULL;
    value += strlen(start);
    return g_strstrip(g_strndup(value, strcspn(value, "\n")));
}

static double positive(const char *text)
{
    double value = text ? fabs(g_ascii_strtod(text, NULL)) : 0;
    return isfinite(value) ? value : 0;
}

static double imagej_number(const char *description, const char *key)
{
    g_autofree char *value = ht_tiff_imagej_value(description, key);
    return positive(value);
}

static int64_t imagej_count(const char *description, const char *key)
{
    double count = imagej_number(description, key);
    return (int64_t)CLAMP(count, 1, INT32_MAX);
}

/* ImageJ writes what is not ASCII as \uXXXX, and once wrote it in Latin-1. */
static char *imagej_unit(const char *description, const char *key, const char *otherwise)
{
    g_autofree char *value = ht_tiff_imagej_value(description, key);
    if (!value)
        return g_strdup(otherwise);
    bool latin = !g_utf8_validate(value, -1, NULL);
    GString *unit = g_string_new(NULL);
    for (const char *at = value; *at; at++) {
        if (at[0] == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            char digits[] = {at[2], at[3], at[4], at[5], '\0'};
            gunichar character = g_ascii_strtoull(digits, NULL, 16);
            g_string_append_unichar(unit,
                                    character && g_unichar_validate(character) ? character : '?');
            at += 5;
        } else if (latin) {
            g_string_append_unichar(unit, (guchar)*at);
        } else {
            g_string_append_c(unit, *at);
        }
    }
    return g_string_free(unit, false);
}

bool ht_tiff_parse_imagej(const char *description, ht_tiff_stack *stack)
{
    if (!ht_tiff_is_imagej(description))
        return false;
    *stack = (ht_tiff_stack){.kind = HT_TIFF_IMAGEJ,
                             .indivisible = true,
                             .unit_of_resolution = true,
                             .channels = imagej_count(description, "channels"),
                             .depth = imagej_count(description, "slices"),
                             .frames = imagej_count(description, "frames"),
                             .order = "CZT"};
    /* Micro-Manager stores planes as it takes them, and says in which order. */
    g_autofree char *order = ht_tiff_imagej_value(description, "order");
    if (order && strlen(order) == 3 && strchr(order, 'c') && strchr(order, 'z') &&
        strchr(order, 't'))
        for (int i = 0; i < 3; i++)
            stack->order[i] = g_ascii_toupper(order[i]);
    /* Where the axes do not account for the images, ImageJ shows them all as slices. */
    double planes = (double)stack->channels * (double)stack->depth * (double)stack->frames;
    int64_t images = imagej_count(description, "images");
    if (planes > INT32_MAX || (images > 1 && planes != (double)images)) {
        stack->channels = stack->frames = 1;
        stack->depth = images;
    }
    stack->spacing[2] = imagej_number(description, "spacing");
    stack->spacing[3] = imagej_number(description, "finterval");
    stack->units[0] = imagej_unit(description, "unit", NULL);
    stack->units[1] = imagej_unit(description, "yunit", stack->units[0]);
    stack->units[2] = imagej_unit(description, "zunit", stack->units[0]);
    stack->units[3] = imagej_unit(description, "tunit", stack->spacing[3] > 0 ? "sec" : NULL);
    return true;
}

bool ht_tiff_parse_aperio(const char *description, ht_tiff_stack *stack)
{
    static const char key[] = "|MPP = ";
    if (!g_str_has_prefix(description, "Aperio"))
        return false;
    *stack = (ht_tiff_stack){.kind = HT_TIFF_APERIO, .channels = 1, .depth = 1, .frames = 1};
    const char *found = strstr(description, key);
    for (int axis = 0; found && axis < 2; axis++) {
        /* A scanner writes the decimal sign of its own locale. */
        g_autofree char *number = g_strndup(found + strlen(key), 32);
        stack->spacing[axis] = positive(g_strdelimit(number, ",", '.'));
        stack->units[axis] = g_strdup("µm");
    }
    return true;
}
