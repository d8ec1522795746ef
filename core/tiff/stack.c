#include "tiff/stack.h"

#include <jansson.h>
#include <libxml/parser.h>
#include <math.h>
#include <string.h>

void ht_tiff_stack_clear(ht_tiff_stack *stack)
{
    g_free(stack->pages);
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

/* NULL, or the value in the first line "key=value" after the description's first. */
static char *imagej_value(const char *description, const char *key)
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
    g_autofree char *value = imagej_value(description, key);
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
    g_autofree char *value = imagej_value(description, key);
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
    if (!g_str_has_prefix(description, "ImageJ=") && !g_str_has_prefix(description, "SCIFIO="))
        return false;
    *stack = (ht_tiff_stack){.channels = imagej_count(description, "channels"),
                             .depth = imagej_count(description, "slices"),
                             .frames = imagej_count(description, "frames"),
                             .order = "CZT"};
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
    *stack = (ht_tiff_stack){.channels = 1, .depth = 1, .frames = 1};
    const char *found = strstr(description, key);
    for (int axis = 0; found && axis < 2; axis++) {
        /* A scanner writes the decimal sign of its own locale. */
        g_autofree char *number = g_strndup(found + strlen(key), 32);
        stack->spacing[axis] = positive(g_strdelimit(number, ",", '.'));
        stack->units[axis] = g_strdup("µm");
    }
    return true;
}

int64_t ht_tiff_truncated_planes(const char *description, double page_samples)
{
    json_auto_t *facts = json_loads(description, 0, NULL);
    const json_t *shape = json_object_get(facts, "shape");
    double samples = json_is_true(json_object_get(facts, "truncated"));
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        samples *= json_number_value(json_array_get(shape, axis));
    double planes = samples / page_samples;
    return planes >= 1 && planes <= INT32_MAX ? (int64_t)planes : 0;
}

/* libxml2 prints errors of encoding whatever the options, so it gets only valid UTF-8. Text that
 * is not is taken for Latin-1. */
xmlDoc *ht_tiff_parse_xml(const char *text)
{
    g_autofree char *converted = NULL;
    if (!g_utf8_validate(text, -1, NULL))
        text = converted = g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    /* No metadata needs a DTD, and without one no entity can expand. */
    if (!text || strstr(text, "<!DOCTYPE"))
        return NULL;
    xmlInitParser();
    return xmlReadMemory(text, (int)strlen(text), NULL, "UTF-8",
                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                             XML_PARSE_IGNORE_ENC | XML_PARSE_HUGE | XML_PARSE_COMPACT);
}

bool ht_tiff_is_element(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static const char *first_text(const xmlNode *children)
{
    return children && children->content ? (const char *)children->content : "";
}

const char *ht_tiff_attribute(const xmlNode *node, const char *name)
{
    const xmlAttr *attribute = xmlHasProp(node, (const xmlChar *)name);
    return attribute ? first_text(attribute->children) : NULL;
}

const char *ht_tiff_element_text(const xmlNode *node)
{
    return first_text(node->children);
}
