/* Which input an output was made from, so that --resume never replaces the output of another input
 * of the same name. Outputs may be published, so it is kept as digests, which name no folder. */
#ifndef HT_BATCH_ORIGIN_H
#define HT_BATCH_ORIGIN_H

#include <stdbool.h>

/* An origin is three words, each of which tells an input in its own way:
 *
 *   its name, size, time and a sample of its bytes   stay when it is moved
 *   its absolute path                                stays when it is edited
 *   its name and its folder's inode                  stay when it is edited in a renamed folder
 */
enum { HT_ORIGIN_WORD = 16, HT_ORIGIN_LENGTH = 3 * HT_ORIGIN_WORD + 2 };

/* Text of HT_ORIGIN_LENGTH characters, for the caller to free. */
char *ht_origin_of(const char *input);

/* Whether two origins are of one input; and whether it is also as it was. */
bool ht_origin_is_same(const char *one, const char *other);
bool ht_origin_is_unchanged(const char *one, const char *other);

#endif
