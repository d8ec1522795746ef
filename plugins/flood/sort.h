/* Sorting the edges of a block, or its heights. */
#ifndef HT_PLUGINS_FLOOD_SORT_H
#define HT_PLUGINS_FLOOD_SORT_H

#include <stdint.h>

enum { HT_PLACE, HT_LOW, HT_HIGH };

/* A number of three words, the least significant first. */
typedef struct ht_record {
    int32_t words[3];
} ht_record;

/* A stable sort by the words from `least` to `most`. `spare` has room for as many records. */
void ht_sort_records(ht_record *records, ht_record *spare, int64_t count, int least, int most);

#endif
