/* Every read is checked against the size that the file had when it was opened, and uses pread or
 * io/remote.h, so threads need no lock. A file of another common format is refused by that format's
 * name. */
#include "formats/tiff/container/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/cache_key.h"
#include "codec/samples.h"
#include "io/meter.h"
#include "io/url.h"

static bool refuse_format(const uint8_t *header, GError **error)
{
    static const struct {
        const char *magic, *name;
    } formats[] = {{"\x89PNG", "PNG"}, {"\xff\xd8\xff", "JPEG"}, {"GIF8", "GIF"},
                   {"%PDF", "PDF"},    {"PK\3\4", "ZIP"},        {"\x1f\x8b", "gzip"}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (memcmp(header, formats[i].magic, strlen(formats[i].magic)) == 0)
            return ht_fail(error, HT_FAILED, "this is a %s file, not a TIFF; convert it first",
                           formats[i].name);
    return ht_fail(error, HT_FAILED, "this is not a TIFF file");
}

static bool read_header(ht_tiff_file *file, GError **error)
{
    uint8_t header[16] = {0};
    if (file->size == 0)
        return ht_fail(error, HT_FAILED, "the file is empty, not a TIFF");
    if (!ht_tiff_file_read(file, 0, MIN(file->size, 16), header, error))
        return false;
    file->big_endian = header[0] == 'M';
    uint64_t version = ht_tiff_integer_at(file, header + 2, 2);
    if ((memcmp(header, "II", 2) != 0 && memcmp(header, "MM", 2) != 0) ||
        (version != TIFF_VERSION_CLASSIC && version != TIFF_VERSION_BIG))
        return refuse_format(header, error);
    file->bigtiff = version == TIFF_VERSION_BIG;
    int word = file->bigtiff ? 8 : 4;
    file->first_directory = ht_tiff_integer_at(file, header + word, word);
    if (file->first_directory == 0)
        return ht_fail(error, HT_FAILED, "the file holds no image; its writing never finished");
    return true;
}

static bool open_local(ht_tiff_file *file, const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
        return ht_fail(error, HT_FAILED, "cannot open it: %s", g_strerror(errno));
    if (S_ISDIR(file->status.st_mode))
        return ht_fail(error, HT_FAILED, "this is a folder, not a TIFF file");
    if (!S_ISREG(file->status.st_mode))
        return ht_fail(error, HT_FAILED,
                       "this is a pipe or a device; save the TIFF to a file first");
    file->size = file->status.st_size;
    return true;
}

static bool open_remote(ht_tiff_file *file, const char *url, GError **error)
{
    file->descriptor = -1;
    file->remote = ht_remote_open(url, NULL, error);
    file->size = file->remote ? ht_remote_size(file->remote) : 0;
    return file->remote != NULL;
}

/* A failure is left for the read that needs those bytes. */
static void copy_from(ht_tiff_file *file, uint64_t offset)
{
    if (!file->remote && offset < (uint64_t)file->size)
        file->copied = (ht_byte_range){
            (int64_t)offset, pread(file->descriptor, file->copy, sizeof file->copy, (off_t)offset)};
}

bool ht_tiff_file_open(ht_tiff_file *file, const char *path, GError **error)
{
    file->kept = g_ptr_array_new_with_free_func(g_free);
    file->long_values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    file->remote = NULL;
    if (!(ht_path_is_url(path) ? open_remote : open_local)(file, path, error))
        return false;
    file->allowance = 8 * MIN(file->size, INT64_MAX / 16) + (16 << 20);
    file->copied = (ht_byte_range){0};
    copy_from(file, 0);
    if (!read_header(file, error))
        return false;
    if (file->first_directory > sizeof file->copy / 2)
        copy_from(file, file->first_directory);
    return true;
}

void ht_tiff_file_close(ht_tiff_file *file)
{
    g_clear_pointer(&file->remote, ht_remote_close);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_ptr_array_unref(file->kept);
    g_hash_table_unref(file->long_values);
}

bool ht_tiff_file_is_sound(const ht_tiff_file *file, GError **error)
{
    if (!file->remote || ht_remote_is_sound(file->remote, NULL))
        return true;
    g_clear_error(error);
    return ht_remote_is_sound(file->remote, error);
}

void ht_tiff_file_identify(const ht_tiff_file *file, GArray *key)
{
    const struct stat *of = &file->status;
    g_autofree char *identity = file->remote ? ht_remote_identity(file->remote) : NULL;
    if (identity)
        ht_cache_key_add_bytes(key, identity, strlen(identity));
    else
        HT_CACHE_KEY_ADD(key, (double)of->st_dev, (uint32_t)of->st_ino,
                         (uint32_t)((uint64_t)of->st_ino >> 32), (double)of->st_size,
                         (double)of->st_ctim.tv_sec, (double)of->st_ctim.tv_nsec);
}

bool ht_tiff_file_unchanged(const ht_tiff_file *file, GError **error)
{
    if (file->remote)
        return ht_remote_unchanged(file->remote, error);
    const struct stat *then = &file->status;
    struct stat now;
    if (fstat(file->descriptor, &now) == 0 && now.st_size == then->st_size &&
        now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return true;
    return ht_fail(error, HT_FAILED, "the file changed while it was being read; run again");
}

char *ht_tiff_file_stamp(const char *path)
{
    return ht_path_is_url(path) ? ht_remote_stamp(path) : NULL;
}

void *ht_tiff_file_keep(ht_tiff_file *file, void *memory)
{
    g_ptr_array_add(file->kept, memory);
    return memory;
}

bool ht_tiff_file_holds(const ht_tiff_file *file, uint64_t offset, uint64_t bytes, GError **error)
{
    if (offset <= (uint64_t)file->size && bytes <= (uint64_t)file->size - offset)
        return true;
    return ht_fail(error, HT_FAILED,
                   "the file is truncated or damaged: it has %" PRId64 " bytes, but %" PRIu64
                   " are needed at offset %" PRIu64,
                   file->size, bytes, offset);
}

bool ht_tiff_file_read(const ht_tiff_file *file, uint64_t offset, int64_t bytes, void *to,
                       GError **error)
{
    if (!ht_tiff_file_holds(file, offset, bytes, error))
        return false;
    if (file->remote)
        return ht_remote_read(file->remote, to, bytes, (int64_t)offset, error);
    const int64_t within = (int64_t)offset - file->copied.offset;
    if (bytes > 0 && within >= 0 && within + bytes <= file->copied.bytes) {
        memcpy(to, file->copy + within, bytes);
        return true;
    }
    double start = ht_now();
    for (int64_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)to + done, bytes - done, (off_t)offset + done);
        if (got == 0)
            return ht_fail(error, HT_FAILED, "the file was truncated while it was being read");
        if (got < 0 && errno != EINTR)
            return ht_fail(error, HT_FAILED, "cannot read it: %s", g_strerror(errno));
        done += MAX(got, 0);
    }
    ht_meter_note(HT_READING, start);
    return true;
}

bool ht_tiff_file_integers(const ht_tiff_file *file, const ht_tiff_entry *entry, int64_t first,
                           int64_t count, uint64_t *to, GError **error)
{
    if (!ht_tiff_type_is_integer(entry->type) || first + count > entry->count)
        return ht_fail(error, HT_FAILED, "tag %d is damaged", entry->tag);
    int bytes = ht_tiff_type_bytes(entry->type);
    if (!ht_tiff_file_read(file, entry->position + first * bytes, count * bytes, to, error))
        return false;
    for (int64_t i = count - 1; i >= 0; i--)
        to[i] = ht_tiff_integer_at(file, (const uint8_t *)to + i * bytes, bytes);
    return true;
}

void ht_tiff_file_to_host(const ht_tiff_file *file, void *values, int64_t count, int bytes)
{
    if (file->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
        ht_swap_bytes(values, count, bytes);
}

void ht_tiff_values_to_host(const ht_tiff_file *file, void *values, int64_t count, int type)
{
    if (type == TIFF_RATIONAL || type == TIFF_SRATIONAL)
        ht_tiff_file_to_host(file, values, 2 * count, 4);
    else
        ht_tiff_file_to_host(file, values, count, ht_tiff_type_bytes(type));
}

double ht_tiff_file_number(const ht_tiff_file *file, uint64_t offset, int type)
{
    _Alignas(8) uint8_t value[8];
    int bytes = ht_tiff_type_bytes(type);
    if (!ht_tiff_file_read(file, offset, bytes, value, NULL))
        return 0;
    ht_tiff_values_to_host(file, value, 1, type);
    return ht_tiff_number(&(ht_tiff_tag){.type = type, .count = 1, .data = value}, 0, 0);
}

char *ht_tiff_file_text(const ht_tiff_file *file, uint64_t offset, int64_t bytes)
{
    char *text = g_malloc0(bytes + 1);
    if (!ht_tiff_file_read(file, offset, bytes, text, NULL))
        *text = '\0';
    return text;
}
