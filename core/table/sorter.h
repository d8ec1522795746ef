/* Puts any number of records in order of their keys, in bounded memory. */
#ifndef HT_TABLE_SORTER_H
#define HT_TABLE_SORTER_H

#include <string.h>

#include "base/error.h"

/* A record is this, and then its parts. Records follow one another with no padding. */
typedef struct ht_record_head {
    uint64_t key;
    uint32_t page;  /* it counts before the key */
    uint32_t bytes; /* of the whole record */
} ht_record_head;

static inline ht_record_head ht_record_head_at(const uint8_t *record)
{
    ht_record_head head;
    memcpy(&head, record, sizeof head);
    return head;
}

static inline int ht_record_order(ht_record_head a, ht_record_head b)
{
    return a.page != b.page ? (a.page > b.page) - (a.page < b.page)
                            : (a.key > b.key) - (a.key < b.key);
}

typedef struct ht_sorter ht_sorter;

/* What does not fit `memory` goes to a file in `tmp_dir`, which must outlive the sorter. */
ht_sorter *ht_sorter_new(int64_t memory, const char *tmp_dir);
void ht_sorter_free(ht_sorter *sorter);

/* Adds whole records. It is safe on several threads at once. */
bool ht_sorter_add(ht_sorter *sorter, const uint8_t *records, int64_t bytes, GError **error);

/* Call this once, after the last record is added. */
bool ht_sorter_finish(ht_sorter *sorter, GError **error);

/* Fills `records` with the next ones in order, about `bytes` of them, and never parts two that have
 * one key. It leaves the array empty at the end. */
bool ht_sorter_take(ht_sorter *sorter, GByteArray *records, int64_t bytes, GError **error);

#endif
