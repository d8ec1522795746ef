/* Each table lists the spellings that people and microscopes use, between blanks. Letter case does
 * not matter. */
#include "text/units.h"

#include <math.h>
#include <string.h>

#include "text/words.h"

typedef struct spelling {
    const char *names;
    double worth;
} spelling;

/* The micro sign and the Greek mu look alike, and so do the two letters for the ångström. */
static const spelling lengths[] = {
    {" µm μm um micron microns micrometer micrometre micrometers micrometres \\u00b5m ", 1e-6},
    {" nm nanometer nanometre nanometers nanometres ", 1e-9},
    {" mm millimeter millimetre millimeters millimetres ", 1e-3},
    {" cm centimeter centimetre centimeters centimetres ", 1e-2},
    {" m meter metre meters metres ", 1},
    {" km kilometer kilometre kilometers kilometres ", 1e3},
    {" \u00c5 \u212b angstrom angstroms ", 1e-10},
    {" pm ", 1e-12},
    {" in inch inches ", 0.0254},
    {" ft foot feet ", 0.3048},
    {0}};
static const spelling times[] = {{" s sec secs second seconds ", 1},
                                 {" ms msec millisec millisecond milliseconds ", 1e-3},
                                 {" us µs μs \\u00b5s usec µsec microsecond microseconds ", 1e-6},
                                 {" ns nsec nanosecond nanoseconds ", 1e-9},
                                 {" ps ", 1e-12},
                                 {" min mins minute minutes ", 60},
                                 {" h hr hrs hour hours ", 3600},
                                 {" d day days ", 86400},
                                 {0}};
static const spelling areas[] = {
    {" ha hectare hectares ", 1e4}, {" acre acres ", 4046.8564224}, {0}};
static const spelling volumes[] = {{" fl ", 1e-18}, {" pl ", 1e-15}, {" nl ", 1e-12}, {0}};
static const spelling pixels[] = {{" px pixel pixels voxel voxels plane planes slice slices ", 1},
                                  {0}};
static const spelling frames[] = {{" frame frames ", 1}, {0}};

static double look_up(const spelling *table, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name ? name : "", -1);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    for (; table->names && !strchr(lower, ' '); table++)
        if (strstr(table->names, word))
            return table->worth;
    return 0;
}

double ht_unit_metres(const char *name)
{
    return look_up(lengths, name);
}

double ht_unit_seconds(const char *name)
{
    return look_up(times, name);
}

static ht_unit area_or_volume(const char *name)
{
    static const struct {
        const char *ending;
        int power;
    } powers[] = {{"^2", 2}, {"2", 2}, {"²", 2}, {"^3", 3}, {"3", 3}, {"³", 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(powers); i++)
        if (g_str_has_suffix(name, powers[i].ending)) {
            g_autofree char *side = g_strndup(name, strlen(name) - strlen(powers[i].ending));
            return (ht_unit){pow(ht_unit_metres(side), powers[i].power), powers[i].power};
        }
    double area = look_up(areas, name);
    return area ? (ht_unit){area, 2} : (ht_unit){look_up(volumes, name), 3};
}

bool ht_unit_find(const char *name, ht_quantity quantity, ht_unit *unit, GError **error)
{
    if (quantity != HT_METRES && look_up(quantity == HT_DURATION ? frames : pixels, name))
        *unit = (ht_unit){1, 0};
    else if (quantity == HT_SIZE)
        *unit = area_or_volume(name);
    else
        *unit =
            (ht_unit){quantity == HT_DURATION ? ht_unit_seconds(name) : ht_unit_metres(name), 1};
    if (unit->worth)
        return true;
    g_autofree char *shown = ht_text_excerpt(name);
    return ht_fail(error, HT_REFUSED, "'%s' is no unit of %s", shown,
                   quantity == HT_SIZE       ? "area or volume; use one such as um2, um3, m2 or ha"
                   : quantity == HT_DURATION ? "time; use one such as ms, s, min or h"
                                             : "length; use one such as nm, um, mm, m or km");
}
