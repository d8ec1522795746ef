/* Tells whether two paths lead to the same place, whatever links and spellings they go through. */
#ifndef HT_IO_IDENTITY_H
#define HT_IO_IDENTITY_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool ht_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* These return a text that can serve as the key of a hash table, for the caller to free. The file
 * and its folders need not exist. */

/* Equal for all the names of one file, hard links included. */
char *ht_file_identity(const char *path);

/* Equal for all paths whose writing would replace one name in one folder. Two hard links to a file
 * differ here, since each is replaced by itself. */
char *ht_output_identity(const char *path);

#endif
