/* The module's table is looked up once, since that touches the disk and a slide has many blocks. */
#include "codec/jpeg2000.h"

#include "io/installed.h"

static const ht_jpeg2000_table *load(GError **error)
{
    static const void *loaded;
    const void *table = g_atomic_pointer_get(&loaded);
    if (table)
        return table;
    table = ht_module_table_of("jpeg2000", error);
    if (table)
        g_atomic_pointer_set(&loaded, table);
    else
        ht_fail_within(error, "JPEG 2000 compression cannot be read");
    return table;
}

bool ht_jpeg2000_check(GError **error)
{
    return load(error) != NULL;
}

bool ht_jpeg2000_decode(const ht_jpeg2000_block *block, GError **error)
{
    const ht_jpeg2000_table *table = load(error);
    g_autofree char *reason = table ? table->decode(block) : NULL;
    if (reason)
        return ht_fail(error, HT_FAILED, "its JPEG 2000 data cannot be decoded: %s", reason);
    return table != NULL;
}

/* OpenJPEG holds each sample in 4 bytes. If the codestream has tiles of its own, it holds one of
 * those as well. It copies the stored bytes, and keeps a record of each code block. */
double ht_jpeg2000_bytes(double samples, double stored_bytes)
{
    enum { TABLES_BYTES = 1 << 20, SAMPLE_BYTES = 8 };
    return TABLES_BYTES + SAMPLE_BYTES * samples + stored_bytes;
}
