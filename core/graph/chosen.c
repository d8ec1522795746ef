/* A value that is not finite becomes null, since JSON has no other way to hold it. */
#include "graph/chosen.h"

#include <math.h>

enum { MOST_SAID = 12, DIGITS_SAID = 8 };

static json_t *number_of(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == rint(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                        : json_real(value);
}

void ht_chosen_add(json_t *chosen, const char *step, const char *name, const double *values,
                   int64_t count)
{
    json_t *value = count == 1 ? number_of(*values) : json_array();
    for (int64_t i = 0; i < count && count > 1; i++)
        json_array_append_new(value, number_of(values[i]));
    g_autofree char *valid_step = g_utf8_make_valid(step, -1);
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    json_array_append_new(
        chosen, json_pack("{ss ss so}", "step", valid_step, "name", valid_name, "value", value));
}

static void append_number(GString *text, const json_t *number)
{
    char *digits = json_dumps(number, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS_SAID));
    g_string_append_printf(text, "%s%s", text->len ? ", " : "", digits);
    free(digits);
}

void ht_chosen_say(const json_t *chosen, const ht_log *log)
{
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        const json_t *entry = json_array_get(chosen, i), *value = json_object_get(entry, "value");
        g_autoptr(GString) text = g_string_new(NULL);
        size_t count = json_array_size(value);
        if (!json_is_array(value))
            append_number(text, value);
        for (size_t k = 0; k < MIN(count, MOST_SAID); k++)
            append_number(text, json_array_get(value, k));
        if (count > MOST_SAID)
            g_string_append_printf(text, " and %zu more, which a report lists", count - MOST_SAID);
        ht_say(log, HT_DETAIL, "step %s chose %s = %s",
               json_string_value(json_object_get(entry, "step")),
               json_string_value(json_object_get(entry, "name")), text->str);
    }
}
