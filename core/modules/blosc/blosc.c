/* Uses only those calls of c-blosc that keep no global state and start no threads. The library
 * trusts the sizes in a buffer's header, so they are checked first. */
#include <blosc.h>

#include "modules/blosc/table.h"

static const char *decode(const void *from, size_t stored, void *to, size_t bytes)
{
    size_t stated = 0;
    if (stored >= BLOSC_MIN_HEADER_LENGTH && *(const unsigned char *)from > BLOSC_VERSION_FORMAT)
        return "is damaged, or in the format of Blosc 2";
    if (blosc_cbuffer_validate(from, stored, &stated) != 0)
        return "is truncated or damaged";
    if (stated != bytes)
        return "does not have the size of a chunk";
    int decoded = blosc_decompress_ctx(from, to, bytes, 1);
    return decoded > 0 && (size_t)decoded == bytes ? NULL : "is damaged";
}

__attribute__((visibility("default"))) const ht_blosc_table ht_module_table = {decode};
