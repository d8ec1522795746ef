/* ImageJ writes lines of key=value, Aperio writes |Key = value, and tifffile writes JSON. OME's XML
 * takes more work, and is parsed in ome.c. */
#include "formats/tiff/meta/descriptions.h"

#include <math.h>
#include <string.h>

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
char *ht_tiff_imagej_unit(const char *description, const char *key, const char *otherwise)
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
    stack->units[0] = ht_tiff_imagej_unit(description, "unit", NULL);
    stack->units[1] = ht_tiff_imagej_unit(description, "yunit", stack->units[0]);
    stack->units[2] = ht_tiff_imagej_unit(description, "zunit", stack->units[0]);
    stack->units[3] =
        ht_tiff_imagej_unit(description, "tunit", stack->spacing[3] > 0 ? "sec" : NULL);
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

/* Python writes NaN and Infinity, which JSON does not have. */
static char *as_strict_json(const char *text)
{
    if (!strstr(text, "NaN") && !strstr(text, "Infinity"))
        return g_strdup(text);
    g_autoptr(GRegex) odd =
        g_regex_new("(?<=[\\[,:]|[,:] )(NaN|-?Infinity)(?=[\\],}])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(odd, text, -1, 0, "null", 0, NULL);
}

json_t *ht_tiff_load_shaped(const char *description)
{
    static const char oldest[] = "shape=(";
    g_autofree char *text = NULL;
    if (description && g_str_has_prefix(description, oldest)) {
        g_autofree char *sizes = g_strdelimit(g_strdup(description + strlen(oldest)), ")L", ' ');
        text = g_strdup_printf("{\"shape\": [%s]}", sizes);
    } else if (description && *description == '{' && strstr(description, "\"shape\"")) {
        text = as_strict_json(description);
    }
    json_auto_t *facts = text ? json_loads(text, 0, NULL) : NULL;
    return json_is_array(json_object_get(facts, "shape")) ? json_incref(facts) : NULL;
}
