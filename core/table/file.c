/* CSV has no place for metadata that every reader skips, so the stamp is an extended attribute.
 * Where the file system has none, it is a hidden file beside the table. */
#include "table/file.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "exec/threads.h"
#include "io/atomic_file.h"
#include "io/bytes.h"

#define ATTRIBUTE "user.halotile.stamp"

enum { MOST_STAMP_BYTES = 1024, CHUNK_BYTES = 64 << 10, MOST_THREADS = 8 };

struct ht_table_file {
    char *path;
    ht_atomic_file *file;
    int64_t bytes;
    char *hidden_stamp; /* NULL, or what to put in the hidden file */
};

static bool fail_to_write(const ht_table_file *self, GError **error)
{
    return ht_fail_within(error, "cannot write %s", self->path);
}

ht_table_file *ht_table_file_open(const char *path, bool overwrite, GError **error)
{
    g_autoptr(ht_table_file) self = g_new(ht_table_file, 1);
    *self = (ht_table_file){g_strdup(path), .file = ht_atomic_file_open(path, overwrite, error)};
    return self->file || fail_to_write(self, error) ? g_steal_pointer(&self) : NULL;
}

void ht_table_file_free(ht_table_file *file)
{
    g_clear_pointer(&file->file, ht_atomic_file_free);
    g_free(file->hidden_stamp);
    g_free(file->path);
    g_free(file);
}

/* Returns the offset of that many bytes at the end of the file. */
static int64_t reserve(ht_table_file *self, const GString *text)
{
    self->bytes += (int64_t)text->len;
    return self->bytes - (int64_t)text->len;
}

static bool write_text(const ht_table_file *self, GString *text, int64_t offset, GError **error)
{
    bool done =
        ht_write_at(ht_atomic_file_fd(self->file), text->str, (int64_t)text->len, offset, error);
    g_string_truncate(text, 0);
    return done || fail_to_write(self, error);
}

bool ht_table_file_append(ht_table_file *file, GString *text, GError **error)
{
    return write_text(file, text, reserve(file, text), error);
}

/* ---- Rows ---- */

/* Threads take chunks of records in order, print them side by side, and then get their places in
 * the file in the same order. */
typedef struct printer {
    ht_table_file *file;
    ht_sorter *sorter;
    const ht_columns *pages;
    ht_progress *progress;
    GMutex taking, placing;
    GCond placed_one;
    int64_t taken, placed;
    _Atomic(GError *) error; /* the first */
} printer;

/* Returns the chunk's number, or -1 if there is none. */
static int64_t take_chunk(printer *self, GByteArray *records)
{
    HT_HOLD(&self->taking);
    GError *error = NULL;
    if (!self->error && ht_sorter_take(self->sorter, records, CHUNK_BYTES, &error) && records->len)
        return self->taken++;
    ht_keep_first_error(&self->error, error);
    return -1;
}

static int64_t place_chunk(printer *self, int64_t chunk, const GString *text)
{
    HT_HOLD(&self->placing);
    while (self->placed != chunk)
        g_cond_wait(&self->placed_one, &self->placing);
    self->placed++;
    g_cond_broadcast(&self->placed_one);
    return reserve(self->file, text);
}

static void *print_chunks(void *user)
{
    printer *self = user;
    g_autoptr(GByteArray) records = g_byte_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    GError *error = NULL;
    for (int64_t chunk; !error && (chunk = take_chunk(self, records)) >= 0;) {
        ht_columns_print(self->pages, records, text);
        if (write_text(self->file, text, place_chunk(self, chunk, text), &error))
            ht_progress_add(self->progress, 0, &error);
    }
    ht_keep_first_error(&self->error, error);
    return NULL;
}

bool ht_table_file_add_rows(ht_table_file *file, ht_sorter *sorter, const ht_columns *pages,
                            int threads, ht_progress *progress, GError **error)
{
    if (!ht_sorter_finish(sorter, error))
        return false;
    printer self = {file, sorter, pages, .progress = progress};
    g_mutex_init(&self.taking);
    g_mutex_init(&self.placing);
    g_cond_init(&self.placed_one);
    ht_run_threads(MIN(threads, MOST_THREADS), print_chunks, &self);
    g_cond_clear(&self.placed_one);
    g_mutex_clear(&self.placing);
    g_mutex_clear(&self.taking);
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error;
}

/* ---- Stamps ---- */

static char *hidden_path(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%s.halotile", folder, name);
}

/* The table's length comes before the stamp. */
bool ht_table_file_settle(ht_table_file *file, const char *stamp, bool sync, GError **error)
{
    g_autofree char *text =
        stamp ? g_strdup_printf("%" G_GINT64_FORMAT "%s", file->bytes, stamp) : NULL;
    if (text && fsetxattr(ht_atomic_file_fd(file->file), ATTRIBUTE, text, strlen(text), 0) != 0)
        file->hidden_stamp = g_steal_pointer(&text);
    return ht_atomic_file_settle(file->file, sync, error) || fail_to_write(file, error);
}

/* A stamp that cannot be written only keeps a later run from resuming, so that is no error. */
bool ht_table_file_publish(ht_table_file *file, bool sync, GError **error)
{
    g_autofree char *hidden = hidden_path(file->path);
    if (!ht_atomic_file_publish(file->file, sync, error))
        return fail_to_write(file, error);
    if (!file->hidden_stamp || !g_file_set_contents(hidden, file->hidden_stamp, -1, NULL))
        remove(hidden);
    return true;
}

char *ht_table_file_stamp(const char *path, bool *whole)
{
    g_autofree char *hidden = hidden_path(path), *text = g_malloc0(MOST_STAMP_BYTES + 1);
    if (getxattr(path, ATTRIBUTE, text, MOST_STAMP_BYTES) < 0) {
        g_clear_pointer(&text, g_free);
        if (!g_file_get_contents(hidden, &text, NULL, NULL))
            return NULL;
    }
    char *stamp = NULL;
    const int64_t bytes = g_ascii_strtoll(text, &stamp, 10);
    struct stat now;
    *whole = stat(path, &now) == 0 && now.st_size == bytes;
    return g_strdup(stamp);
}

void ht_table_file_remove(const char *path)
{
    g_autofree char *hidden = hidden_path(path);
    remove(path);
    remove(hidden);
}
