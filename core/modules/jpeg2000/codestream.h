/* Finding the codestream in a block, and checking its outline before OpenJPEG sees it. */
#ifndef HT_MODULES_JPEG2000_CODESTREAM_H
#define HT_MODULES_JPEG2000_CODESTREAM_H

#include "modules/jpeg2000/table.h"

typedef struct ht_codestream {
    const uint8_t *data; /* within the block's stored bytes */
    int64_t bytes;
    bool ycbcr; /* the decoded components are still to be turned into RGB */
} ht_codestream;

/* Returns NULL if the codestream is whole and has the block's size, components and depth. Otherwise
 * it returns the reason, for the caller to free. */
char *ht_codestream_find(const ht_jpeg2000_block *block, ht_codestream *found);

#endif
