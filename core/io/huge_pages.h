/* Gives a file on tmpfs huge pages, each just before it is first written. The system spends two
 * thirds of a plain write there on keeping the books of small pages. */
#ifndef HT_IO_HUGE_PAGES_H
#define HT_IO_HUGE_PAGES_H

#include <stdint.h>

typedef struct ht_huge_pages ht_huge_pages;

/* For the file's first `bytes`, all of which will be written. Returns NULL if it cannot be done. */
ht_huge_pages *ht_huge_pages_new(int fd, int64_t bytes);
void ht_huge_pages_free(ht_huge_pages *self);

/* Tries for the pages under these bytes, if nobody has yet. The file's contents stay as they are.
 * `self` may be NULL. It is safe on several threads at once. */
void ht_huge_pages_claim(ht_huge_pages *self, int64_t bytes, int64_t offset);

#endif
