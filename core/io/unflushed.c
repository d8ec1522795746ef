/* The mark is the extended attribute user.halotile.unflushed, and its value is the kernel's boot
 * ID. */
#include "io/unflushed.h"

#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ATTRIBUTE "user.halotile.unflushed"

enum { BOOT_ID_BYTES = 36 };

static char this_boot[BOOT_ID_BYTES];

static void read_boot_id(void)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, &length, NULL) &&
        length >= BOOT_ID_BYTES)
        memcpy(this_boot, text, BOOT_ID_BYTES);
}

/* Returns NULL where there is no /proc. */
static const char *boot_id(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_boot_id);
    return *this_boot ? this_boot : NULL;
}

bool ht_unflushed_mark(int fd)
{
    const char *boot = boot_id();
    return boot && fsetxattr(fd, ATTRIBUTE, boot, BOOT_ID_BYTES, 0) == 0;
}

void ht_unflushed_unmark(int fd)
{
    (void)fremovexattr(fd, ATTRIBUTE);
}

bool ht_unflushed_secure(const char *path)
{
    char theirs[BOOT_ID_BYTES] = {0};
    if (getxattr(path, ATTRIBUTE, theirs, sizeof theirs) < 0)
        return true;
    const char *boot = boot_id();
    int fd =
        boot && memcmp(theirs, boot, sizeof theirs) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool flushed = fsync(fd) == 0;
    if (flushed)
        ht_unflushed_unmark(fd);
    close(fd);
    return flushed;
}
