/* The work is done by a module, so that a job without Blosc does not load it and its C++ runtime.
 * The module's table is looked up once. */
#include "codec/blosc.h"

#include "io/installed.h"
#include "modules/blosc/table.h"

static const ht_blosc_table *_Atomic table;

bool ht_blosc_load(GError **error)
{
    const ht_blosc_table *found = table ? table : ht_module_table_of("blosc", error);
    if (found)
        table = found;
    return found != NULL;
}

bool ht_blosc_decode(ht_bytes stored, void *to, int64_t bytes, GError **error)
{
    if (!ht_blosc_load(error))
        return false;
    const char *fault = table->decode(stored.data, stored.count, to, bytes);
    return !fault || ht_fail(error, HT_FAILED, "the blosc data %s", fault);
}
