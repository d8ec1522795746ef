#ifndef HT_PLUGINS_UNITS_H
#define HT_PLUGINS_UNITS_H

#include <halotile/plugin.h>

/* Adds a pass whose results the file's scale and offset no longer describe. Readers would apply
 * them all the same, so they go. The nodata value stays while the type does. */
static inline ht_image *ht_pass_in_new_units(ht_step *step, ht_pass pass)
{
    const ht_image *input = pass.inputs[0] ? pass.inputs[0] : step->inputs[0];
    bool drops = input->scaled && !(pass.flags & HT_NEW_MEANING);
    pass.flags |= drops ? HT_NEW_MEANING : 0;
    ht_image *result = step->pass(step, &pass);
    if (result && drops && result->type == input->type)
        result->has_nodata = input->has_nodata;
    return result;
}

#endif
