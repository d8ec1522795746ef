/* A local range keeps its file open and reads on demand, so that a large chunk can be decoded as a
 * stream. A remote range is fetched whole by one request. No descriptor outlives its range, so a
 * store of any size takes one for each thread. */
#include "formats/zarr/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "io/bytes.h"
#include "io/remote.h"
#include "io/url.h"

/* A walk passes through this many links to folders, one below another, which ends any loop. */
enum { MOST_NESTED_LINKS = 2 };

/* Tools such as git-annex leave a link that leads nowhere in place of data that they have not
 * fetched. To take that for a chunk which was never written would give a wrong image. */
static bool is_behind_broken_link(const char *path)
{
    g_autofree char *nearest = g_strdup(path);
    struct stat status;
    for (char *slash; lstat(nearest, &status) != 0; *slash = '\0')
        if (!(slash = strrchr(nearest, '/')))
            return false;
    return S_ISLNK(status.st_mode) && stat(nearest, &status) != 0;
}

static bool open_local(ht_zarr_range *range, const char *path, int64_t offset, int64_t bytes,
                       GError **error)
{
    struct stat status;
    range->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    range->is_open = range->fd >= 0;
    range->absent = !range->is_open && errno == ENOENT;
    if (range->absent)
        return !is_behind_broken_link(path) ||
               ht_fail(error, HT_FAILED, "it is behind a link that leads nowhere");
    if (!range->is_open || fstat(range->fd, &status) != 0)
        return ht_fail_with_errno(error);
    if (!S_ISREG(status.st_mode))
        return ht_fail(error, HT_FAILED, "it is not a regular file");
    range->offset = offset < 0 ? MAX(status.st_size - bytes, 0) : offset;
    range->bytes = CLAMP(status.st_size - range->offset, 0, bytes);
    range->version = status.st_size ^ status.st_mtim.tv_sec ^ (int64_t)status.st_mtim.tv_nsec << 32;
    return true;
}

bool ht_zarr_range_open(ht_zarr_range *range, const char *path, int64_t offset, int64_t bytes,
                        GError **error)
{
    if (!ht_path_is_url(path))
        return open_local(range, path, offset, bytes, error);
    if (!ht_remote_get(path, offset, bytes, &range->loaded, error))
        return false;
    range->absent = !range->loaded;
    range->bytes = range->loaded ? (int64_t)g_bytes_get_size(range->loaded) : 0;
    return true;
}

void ht_zarr_range_clear(ht_zarr_range *range)
{
    if (range->is_open)
        close(range->fd);
    g_bytes_unref(range->loaded);
    *range = (ht_zarr_range){0};
}

bool ht_zarr_range_read(const void *range, uint64_t offset, int64_t bytes, void *to, GError **error)
{
    const ht_zarr_range *self = range;
    if (!self->loaded)
        return ht_read_at(self->fd, to, bytes, self->offset + (int64_t)offset, error);
    if (bytes > 0)
        memcpy(to, (const char *)g_bytes_get_data(self->loaded, NULL) + offset, bytes);
    return true;
}

bool ht_zarr_range_load(ht_zarr_range *range, ht_bytes *all, GError **error)
{
    if (!range->loaded) {
        g_autofree void *data = g_try_malloc(range->bytes + 1);
        if (!data)
            return ht_codec_fail_for_memory(error);
        if (!ht_zarr_range_read(range, 0, range->bytes, data, error))
            return false;
        range->loaded = g_bytes_new_take(g_steal_pointer(&data), range->bytes);
    }
    *all = (ht_bytes){g_bytes_get_data(range->loaded, NULL), range->bytes};
    return true;
}

char *ht_zarr_trim(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return g_strndup(path, length);
}

/* ---- Local folders ---- */

bool ht_zarr_is_store(const char *folder)
{
    static const char *const names[] = {"zarr.json", ".zgroup", ".zarray"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

typedef struct walk {
    bool follow;
    dev_t device;
    ht_zarr_visitor *visit;
    void *user;
} walk;

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a path is long */
static bool walk_folder(const walk *self, const char *folder, int links)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    bool fine = listing != NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_strconcat(folder, "/", name, NULL);
        struct stat status;
        bool found = lstat(path, &status) == 0;
        bool is_followed = found && self->follow && S_ISLNK(status.st_mode);
        if (!found || (is_followed && stat(path, &status) != 0)) {
            fine = false;
            continue;
        }
        if (S_ISDIR(status.st_mode) && links + is_followed <= MOST_NESTED_LINKS &&
            (self->follow || status.st_dev == self->device))
            fine &= walk_folder(self, path, links + is_followed);
        fine &= self->visit(path, &status, self->user);
    }
    return fine;
}

bool ht_zarr_walk(const char *folder, bool follow, ht_zarr_visitor *visit, void *user)
{
    struct stat status;
    return stat(folder, &status) == 0 &&
           walk_folder(&(walk){follow, status.st_dev, visit, user}, folder, 0);
}
