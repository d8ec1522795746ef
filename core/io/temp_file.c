/* A temporary file is made with O_TMPFILE where the system allows it. Elsewhere, and where other
 * ranks must open it too, it starts with a hidden name of the form .halotile-UUID.tmp. */
#include "io/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/bytes.h"

char *ht_temp_file_name(const char *folder)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/.halotile-%s.tmp", folder, unique);
}

/* This path is the only way to refer to a nameless file. */
static char *descriptor_path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

bool ht_temp_file_link(int fd, const char *path)
{
    g_autofree char *link = descriptor_path(fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static int create_hidden(const char *folder, mode_t mode, char **hidden, GError **error)
{
    g_autofree char *name = ht_temp_file_name(folder);
    int fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0)
        *hidden = g_steal_pointer(&name);
    else if (errno == ENOENT)
        ht_fail(error, HT_FAILED, "the folder %s does not exist; create it first", folder);
    else
        ht_fail(error, HT_FAILED, "cannot create a file in %s: %s", folder, g_strerror(errno));
    return fd;
}

/* The file needs a name on NFS, which has no O_TMPFILE, and in a chroot that has no /proc. */
static int create_alone(const char *folder, mode_t mode, char **hidden, GError **error)
{
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0) {
        g_autofree char *link = descriptor_path(fd);
        if (access(link, F_OK) == 0)
            return fd;
        close(fd);
    }
    return create_hidden(folder, mode, hidden, error);
}

static int create_together(ht_comm *comm, const char *folder, mode_t mode, char **hidden,
                           GError **error)
{
    int fd = -1;
    if (ht_shared_is_root(comm)) {
        fd = create_hidden(folder, mode, hidden, error);
        if (fd < 0)
            return -1;
    }
    if (ht_shared_open(comm, folder, *hidden, &fd, error))
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

int ht_temp_file_create(ht_comm *comm, const char *folder, mode_t mode, char **hidden,
                        GError **error)
{
    return comm ? create_together(comm, folder, mode, hidden, error)
                : create_alone(folder, mode, hidden, error);
}

int ht_temp_file_share(ht_comm *comm, const char *folder, int64_t bytes, GError **error)
{
    g_autofree char *hidden = NULL;
    int fd = ht_temp_file_create(comm, folder, 0600, &hidden, error);
    if (hidden)
        unlink(hidden);
    if (fd < 0 || !bytes || ht_file_resize(fd, bytes, error))
        return fd;
    close(fd);
    return -1;
}

int ht_temp_file_open(const char *folder, GError **error)
{
    return ht_temp_file_share(NULL, folder, 0, error);
}
