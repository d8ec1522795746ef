/* An origin records which input an output was made from, so that resuming never replaces the output
 * of another input with the same name. Outputs may be published, so an origin is made of digests
 * and names no folder. */
#ifndef HT_BATCH_ORIGIN_H
#define HT_BATCH_ORIGIN_H

#include "formats/format.h"

/* An origin is two words, and either one is enough to recognise the input:
 *
 *     a digest of its name, size, time and a sample of its bytes, which survives a move
 *     a digest of its name and the identity of its folder, which survives an edit
 *
 * A new folder at the path of an old one has another identity. The path stands for the folder only
 * where the file system keeps no time of birth, and for a URL. A format's stamp stands for the
 * size, time and bytes of an input that has one. */
enum { HT_ORIGIN_WORD = 16, HT_ORIGIN_LENGTH = 2 * HT_ORIGIN_WORD + 1 };

/* Returns HT_ORIGIN_LENGTH characters, for the caller to free. */
char *ht_origin_of(const char *input);

/* The same for files that are joined, and lie below the folder `root`. The first word covers the
 * names, sizes and times of all of them in their order, and the bytes of a few. The second covers
 * only that folder, so it survives when files are added or removed, and is right even for an empty
 * set. */
char *ht_origin_of_set(const char *root, const ht_file_set *files);

/* Whether two origins are of the same input, and whether that input is also unchanged. */
bool ht_origin_is_same(const char *one, const char *other);
bool ht_origin_is_unchanged(const char *one, const char *other);

#endif
