/* The quick hash is libdeflate's CRC-32, which takes many bytes at a step. Stored outputs hold
 * digests, so a change to how values are spelt here makes all of those outputs stale. */
#include "base/hash.h"

#include <libdeflate.h>
#include <string.h>

guint ht_hash_long_text(const void *text)
{
    return libdeflate_crc32(0, text, strlen(text));
}

void ht_digest_text(GChecksum *sum, const char *text)
{
    text = text ? text : "";
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

void ht_digest_numbers(GChecksum *sum, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        ht_digest_text(sum, g_ascii_dtostr(digits, sizeof digits, numbers[i]));
    }
}
