/* The calls of io/remote.h. A reader never makes a request itself: it queues the range that it
 * lacks and waits for it, so it can give up while a server stalls. */
#include <inttypes.h>
#include <string.h>

#include "base/lock.h"
#include "io/installed.h"
#include "io/meter.h"
#include "io/remote/store.h"
#include "io/url.h"

enum { POLL_MILLISECONDS = 200 };

struct ht_remote {
    ht_stored_file *file;
    GError *gave_up; /* the error of a waiter, which is no concern of the file's other handles */
};

static GHashTable *open_files; /* by name, under the store's lock */
static _Thread_local ht_remote_waiter own_waiter;

/* ---- Waiting, with the store's lock ---- */

ht_remote_waiter ht_remote_set_waiter(ht_remote_waiter waiter)
{
    ht_remote_waiter before = own_waiter;
    own_waiter = waiter;
    return before;
}

static void forget(const ht_stored_file *file)
{
    if (open_files && g_hash_table_lookup(open_files, file->name) == file)
        g_hash_table_remove(open_files, file->name);
}

static bool is_sound(const ht_remote *self, GError **error)
{
    const GError *failure = self->gave_up ? self->gave_up : self->file->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    /* The jobs of a batch may overlap without end, and a later one should ask the server again.
     * If the first request failed, they get that answer, and need not each wait for it. */
    if (self->file->failure && self->file->size >= 0)
        forget(self->file);
    return !failure;
}

static void call_waiter(ht_remote *self)
{
    GError *error = NULL;
    g_mutex_unlock(&ht_store_lock);
    own_waiter.call(own_waiter.user, &error);
    g_mutex_lock(&ht_store_lock);
    if (self->gave_up)
        g_clear_error(&error);
    else
        self->gave_up = error;
}

static bool await(ht_remote *self, bool (*is_over)(const void *), const void *subject,
                  GError **error)
{
    if (!is_over(subject))
        ht_requests_start();
    for (int64_t poll = 0; !is_over(subject) && is_sound(self, NULL);) {
        if (g_get_monotonic_time() < poll) {
            g_cond_wait_until(&self->file->changed, &ht_store_lock, poll);
            continue;
        }
        if (own_waiter.call)
            call_waiter(self);
        poll = g_get_monotonic_time() + POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    }
    return is_sound(self, error);
}

static bool has_ended(const void *range)
{
    return ((const ht_stored_range *)range)->state == HT_RANGE_ENDED;
}

/* ---- Opening and closing ---- */

static ht_remote *new_handle(ht_stored_file *file)
{
    file->handles++;
    return g_memdup2(&(ht_remote){.file = file}, sizeof(ht_remote));
}

ht_remote *ht_remote_new(const char *path)
{
    if (!ht_path_is_url(path))
        return NULL;
    g_autofree char *name = ht_path_for_gdal(path);
    HT_HOLD(&ht_store_lock);
    if (!open_files)
        open_files = g_hash_table_new(g_str_hash, g_str_equal);
    ht_stored_file *file = g_hash_table_lookup(open_files, name);
    if (!file) {
        file = ht_stored_file_new(name);
        g_hash_table_insert(open_files, file->name, file);
    }
    return new_handle(file);
}

void ht_remote_close(ht_remote *remote)
{
    if (!remote)
        return;
    HT_HOLD(&ht_store_lock);
    if (--remote->file->handles == 0) {
        forget(remote->file);
        ht_stored_file_close(remote->file);
        ht_requests_start();
    }
    g_clear_error(&remote->gave_up);
    g_free(remote);
}

/* Returns the file's first range, which it queues if need be, or NULL if the server has answered or
 * the module does not load. This is called with the store's lock. */
static ht_stored_range *first_range(ht_stored_file *file, int64_t offset, int64_t bytes)
{
    static const ht_remote_table *module;
    if (file->size >= 0 || file->failure)
        return NULL;
    if (file->module)
        return ht_range_before(file, offset);
    GError *error = NULL;
    if (!module && !(module = ht_module_table_of("remote", &error))) {
        ht_fail_within(&error, "a URL needs GDAL");
        ht_stored_file_fail(file, error);
        return NULL;
    }
    file->module = module;
    return ht_range_add(file, offset, bytes, true);
}

void ht_remote_start(ht_remote *remote, int64_t bytes)
{
    if (!remote)
        return;
    HT_HOLD(&ht_store_lock);
    first_range(remote->file, 0, CLAMP(bytes, HT_REMOTE_HEADER_BYTES, HT_AHEAD_BYTES / 4));
    ht_requests_start();
}

GPtrArray *ht_remote_start_all(const char *const *paths, int64_t count)
{
    GPtrArray *handles = g_ptr_array_new_with_free_func((GDestroyNotify)ht_remote_close);
    for (int64_t i = 0; i < count; i++) {
        ht_remote *handle = ht_remote_new(paths[i]);
        ht_remote_start(handle, 0);
        if (handle)
            g_ptr_array_add(handles, handle);
    }
    return handles;
}

ht_remote *ht_remote_open(const char *url, bool *absent, GError **error)
{
    g_autoptr(ht_remote) self = ht_remote_new(url);
    double start = ht_now();
    HT_HOLD(&ht_store_lock);
    ht_stored_range *first = first_range(self->file, 0, HT_REMOTE_HEADER_BYTES);
    if (first) {
        ht_range_hold(first);
        await(self, has_ended, first, NULL);
        ht_range_release(first, 1);
        ht_requests_start();
    }
    ht_meter_note(HT_READING, start);
    if (absent)
        *absent = self->file->absent && !self->gave_up;
    return is_sound(self, error) ? g_steal_pointer(&self) : NULL;
}

bool ht_remote_get(const char *url, int64_t offset, int64_t bytes, GBytes **data, GError **error)
{
    g_autofree char *name = ht_path_for_gdal(url);
    g_autoptr(ht_remote) self = new_handle(ht_stored_file_new(name));
    double start = ht_now();
    HT_HOLD(&ht_store_lock);
    *data = NULL;
    ht_stored_range *range = first_range(self->file, offset, MIN(bytes, INT64_C(1) << 40));
    if (range) {
        ht_range_hold(range);
        if (await(self, has_ended, range, NULL))
            *data = g_bytes_new_take(g_steal_pointer(&range->data), range->bytes);
        ht_range_release(range, 1);
    }
    ht_meter_note(HT_READING, start);
    return (self->file->absent && !self->gave_up) || is_sound(self, error);
}

/* ---- Versions ---- */

int64_t ht_remote_size(const ht_remote *remote)
{
    return remote->file->size;
}

char *ht_remote_stamp(const char *url)
{
    g_autoptr(ht_remote) self = ht_remote_open(url, NULL, NULL);
    if (!self || !self->file->version[0])
        return g_uuid_string_random();
    return g_strdup_printf("%" PRId64 " %s", self->file->size, self->file->version);
}

char *ht_remote_identity(const ht_remote *remote)
{
    const ht_stored_file *file = remote->file;
    g_autofree char *facts =
        g_strdup_printf("%s %" PRId64 " %s", file->name, file->size, file->version);
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, facts, -1);
}

bool ht_remote_is_sound(ht_remote *remote, GError **error)
{
    HT_HOLD(&ht_store_lock);
    return is_sound(remote, error);
}

static bool has_no_check(const void *file)
{
    return !g_tree_lookup(((const ht_stored_file *)file)->ranges, &(int64_t){HT_CHECK_OFFSET});
}

bool ht_remote_unchanged(ht_remote *remote, GError **error)
{
    ht_stored_file *file = remote->file;
    HT_HOLD(&ht_store_lock);
    /* A check that is under way does not cover bytes that have come since it was sent. */
    if (await(remote, has_no_check, file, NULL) && file->unverified)
        ht_ranges_want_check(file);
    return await(remote, has_no_check, file, error);
}

bool ht_remote_recheck(ht_remote *remote, GError **error)
{
    g_mutex_lock(&ht_store_lock);
    remote->file->unverified = true;
    g_mutex_unlock(&ht_store_lock);
    return ht_remote_unchanged(remote, error);
}

bool ht_remote_blame(const char *const *paths, int64_t count, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GPtrArray) headers = ht_remote_start_all(paths, count);
    for (int64_t i = 0; i < count; i++) {
        GError *cause = NULL;
        if (ht_path_is_url(paths[i]))
            ht_remote_close(ht_remote_open(paths[i], NULL, &cause));
        if (cause) {
            g_clear_error(error);
            g_propagate_error(error, cause);
            return ht_fail_within(error, "%s", paths[i]);
        }
    }
    return false;
}

/* ---- Reading ---- */

static ht_stored_range *range_with(ht_stored_file *file, int64_t offset, int64_t bytes)
{
    ht_stored_range *range = ht_range_before(file, offset);
    if (range && offset < range->offset + range->bytes)
        return range;
    ht_guess_after_miss(file, offset, bytes);
    return ht_range_before(file, offset);
}

/* Reads as much as one range has, and returns how much that is, or 0 after a failure. */
static int64_t read_some(ht_remote *self, uint8_t *to, int64_t bytes, int64_t offset,
                         GError **error)
{
    HT_HOLD(&ht_store_lock);
    if (!is_sound(self, error))
        return 0;
    ht_stored_range *range = range_with(self->file, offset, bytes);
    ht_range_hold(range);
    ht_guess_after_hit(range);
    bytes = await(self, has_ended, range, error) ? MIN(bytes, range->offset + range->bytes - offset)
                                                 : 0;
    if (bytes) {
        g_mutex_unlock(&ht_store_lock);
        memcpy(to, range->data + (offset - range->offset), bytes);
        g_mutex_lock(&ht_store_lock);
    }
    /* Reading a directory again frees no memory, and must not send a half-announced group. */
    bool makes_room = range->unread > 0;
    ht_range_release(range, bytes);
    if (makes_room)
        ht_requests_start();
    return bytes;
}

bool ht_remote_read(ht_remote *remote, void *to, int64_t bytes, int64_t offset, GError **error)
{
    if (offset < 0 || bytes > remote->file->size - offset)
        return ht_fail(error, HT_FAILED, "the file ends too soon");
    double start = ht_now();
    for (int64_t done = 0, count; done < bytes; done += count)
        if (!(count = read_some(remote, (uint8_t *)to + done, bytes - done, offset + done, error)))
            return false;
    ht_meter_note(HT_READING, start);
    return true;
}

void ht_remote_expect(ht_remote *remote, const ht_byte_range *ranges, int count)
{
    HT_HOLD(&ht_store_lock);
    /* A damaged file may declare a block of any size. */
    for (int i = 0; i < count; i++)
        ht_ranges_want(remote->file, ranges[i].offset, MIN(ranges[i].bytes, HT_AHEAD_BYTES), false);
}

void ht_remote_send(void)
{
    HT_HOLD(&ht_store_lock);
    ht_requests_start();
}
