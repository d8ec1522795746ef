/* Telling whether a file that was never flushed can still be trusted.
 *
 * After a power cut such a file may have its name, its size and its header, and zeros for pixels.
 * To flush every output would make a plain run wait for the disk. So it gets an extended attribute
 * that names this boot of the machine, for as long as which the kernel is sure to have its bytes.
 */
#ifndef HT_IO_UNFLUSHED_H
#define HT_IO_UNFLUSHED_H

#include <stdbool.h>

/* Before the file gets its name. False if it cannot be marked, and so must be flushed. */
bool ht_unflushed_mark(int fd);
/* After it has been flushed. */
void ht_unflushed_unmark(int fd);

/* Whether all of the file is on disk. One that was marked in this boot is flushed now. */
bool ht_unflushed_secure(const char *path);

#endif
