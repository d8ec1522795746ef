/* Which input an output was made from, so that --resume never replaces the output of another input
 * of the same name. Outputs may be published, so it is kept as digests, which name no folder. */
#ifndef HT_BATCH_ORIGIN_H
#define HT_BATCH_ORIGIN_H

#include <stdbool.h>

/* An origin is two words, each of which tells an input in its own way:
 *
 *   its name, size, time and a sample of its bytes   stay when it is moved
 *   its name and the identity of its folder          stay when it is edited
 *
 * A folder that has taken the path of another is not that one. Only where the file system cannot
 * tell them apart does the path stand for the folder. */
enum { HT_ORIGIN_WORD = 16, HT_ORIGIN_LENGTH = 2 * HT_ORIGIN_WORD + 1 };

/* Text of HT_ORIGIN_LENGTH characters, for the caller to free. */
char *ht_origin_of(const char *input);

/* Whether two origins are of one input; and whether it is also as it was. */
bool ht_origin_is_same(const char *one, const char *other);
bool ht_origin_is_unchanged(const char *one, const char *other);

#endif
