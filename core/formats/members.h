/* The files of a set, of which only a few are open at a time. Each has sources that keep their
 * addresses and open the file again when a block is read, so 10,000 files take no more descriptors
 * than 50 do. Reading is safe on several threads at once. */
#ifndef HT_FORMATS_MEMBERS_H
#define HT_FORMATS_MEMBERS_H

#include "formats/format.h"

typedef struct ht_members ht_members;
typedef struct ht_member ht_member;

ht_members *ht_members_new(void);
void ht_members_free(ht_members *members);

/* Adds a file, without opening it. `options` and `main` are as for ht_formats_open, and must
 * outlive the set. The member belongs to the set. */
ht_member *ht_members_add(ht_members *members, const char *path, const ht_source_options *options,
                          const ht_reader *main);

/* Adds a file that `format` opens directly, without options or side files. The format may lack
 * `image`, and the member then has no sources. */
ht_member *ht_members_add_bare(ht_members *members, const char *path, const ht_format *format);

/* The member's reader, which stays open until it is released. This fails if the file is no longer
 * what it was when it was first opened. */
const ht_reader *ht_member_hold(ht_member *member, GError **error);
void ht_member_release(ht_member *member);

/* A source for the pixels or the mask of one of its images, which must have that. Call it while
 * the member is held. The source belongs to the set. */
const ht_source *ht_member_source(ht_member *member, int64_t image, bool mask);

/* As ht_format.identify, for all members that have been opened. */
void ht_members_identify(ht_members *members, GArray *key);

/* Fails if a file has changed while it was open. */
bool ht_members_unchanged(ht_members *members, GError **error);

#endif
