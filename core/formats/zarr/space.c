/* NGFF names its units in full, as UDUNITS does. Programs also write symbols such as "um", plurals
 * and British spellings, so those are taken too. */
#include "formats/zarr/space.h"

#include <string.h>

typedef struct measure {
    const char *name, *symbol;
    double size;
} measure;

/* The micro sign and the Greek letter mu look alike, and both are in use. */
static const measure prefixes[] = {{"", "", 1},
                                   {"yocto", "y", 1e-24},
                                   {"zepto", "z", 1e-21},
                                   {"atto", "a", 1e-18},
                                   {"femto", "f", 1e-15},
                                   {"pico", "p", 1e-12},
                                   {"nano", "n", 1e-9},
                                   {"micro", "u", 1e-6},
                                   {"micro", "\u00b5", 1e-6},
                                   {"micro", "\u03bc", 1e-6},
                                   {"milli", "m", 1e-3},
                                   {"centi", "c", 1e-2},
                                   {"deci", "d", 1e-1},
                                   {"hecto", "h", 1e2},
                                   {"kilo", "k", 1e3},
                                   {"mega", "M", 1e6},
                                   {"giga", "G", 1e9},
                                   {"tera", "T", 1e12},
                                   {"peta", "P", 1e15},
                                   {"exa", "E", 1e18},
                                   {"zetta", "Z", 1e21},
                                   {"yotta", "Y", 1e24},
                                   {0}};

static const measure lengths[] = {{"meter", "m", 1},
                                  {"metre", "m", 1},
                                  {"micron", NULL, 1e-6},
                                  {"angstrom", NULL, 1e-10},
                                  {"inch", NULL, 0.0254},
                                  {"foot", NULL, 0.3048},
                                  {"yard", NULL, 0.9144},
                                  {"mile", NULL, 1609.344},
                                  {"parsec", NULL, 3.0856775814913673e16},
                                  {0}};

static const measure times[] = {{"second", "s", 1},  {"sec", "s", 1},      {"minute", "min", 60},
                                {"hour", "h", 3600}, {"day", NULL, 86400}, {0}};

/* Returns what follows the two parts at the start of `text`, or else "?". */
static const char *after(const char *text, const char *first, const char *second)
{
    bool matches =
        second && g_str_has_prefix(text, first) && g_str_has_prefix(text + strlen(first), second);
    return matches ? text + strlen(first) + strlen(second) : "?";
}

double ht_zarr_unit_size(const char *unit, ht_axis axis)
{
    if (!unit || axis == HT_BAND)
        return 0;
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    for (const measure *base = axis == HT_T ? times : lengths; base->name; base++)
        for (const measure *prefix = prefixes; prefix->name; prefix++) {
            const char *rest = after(lower, prefix->name, base->name);
            if (!*rest || g_str_equal(rest, "s") || !*after(unit, prefix->symbol, base->symbol))
                return prefix->size * base->size;
        }
    return 0;
}
