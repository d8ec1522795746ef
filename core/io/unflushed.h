/* Telling whether a file that was never flushed to disk can still be trusted.
 *
 * After a power cut, such a file may have its name, its size and its header, but zeros for pixels.
 * Flushing every output would make a plain run wait for the disk. So the file gets a mark that
 * names this boot of the machine. Until the next boot, the kernel is sure to have all its bytes. */
#ifndef HT_IO_UNFLUSHED_H
#define HT_IO_UNFLUSHED_H

#include <stdbool.h>

/* Call this before the file gets its name. If it returns false, the file cannot be marked, and must
 * be flushed instead. */
bool ht_unflushed_mark(int fd);
/* Call this once the file has been flushed. */
void ht_unflushed_unmark(int fd);

/* Returns whether all of the file is on disk. A file that was marked in this boot is flushed now,
 * and one that was marked in an earlier boot gives false. */
bool ht_unflushed_secure(const char *path);

#endif
