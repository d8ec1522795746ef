/* Each word of an origin is the start of an MD5 digest of a few facts. Stored outputs hold these
 * words, so the facts and their spelling must not change. */
#include "batch/origin.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "formats/formats.h"
#include "io/bytes.h"
#include "io/url.h"
#include "pipeline/input_name.h"

enum { BLOCKS = 8, BLOCK_BYTES = 4096, SAMPLED_MEMBERS = 8 };

/* Checksums a few blocks from across the file. Size and time alone do not tell apart one camera's
 * frames that were unpacked together. */
static uint32_t sample_bytes(const char *path, int64_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char block[BLOCK_BYTES];
    int64_t bytes = MIN(size, BLOCK_BYTES);
    uint32_t sum = 0;
    for (int i = 0; i < BLOCKS; i++)
        if (ht_read_at(fd, block, bytes, (size - bytes) / (BLOCKS - 1) * i, NULL))
            sum = libdeflate_crc32(sum, block, bytes);
    close(fd);
    return sum;
}

static char *describe_contents(const char *input)
{
    struct stat file;
    const ht_format *format = ht_format_to_read(input);
    g_autofree char *name = ht_path_name(input),
                    *stamp = format->stamp ? format->stamp(input) : NULL;
    if (stamp)
        return g_strconcat(name, "/", stamp, NULL);
    if (stat(input, &file) != 0 || !S_ISREG(file.st_mode))
        return g_steal_pointer(&name);
    return g_strdup_printf("%s/%" PRId64 " %" PRId64 ".%ld %" PRIx32, name, (int64_t)file.st_size,
                           (int64_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                           sample_bytes(input, file.st_size));
}

/* Inode numbers are reused, so one identifies a folder only together with its time of birth. */
static char *describe_folder(const char *absolute)
{
    struct statx facts;
    g_autofree char *folder = g_path_get_dirname(absolute), *name = g_path_get_basename(absolute);
    if (statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &facts) != 0 ||
        !(facts.stx_mask & STATX_BTIME) || !facts.stx_btime.tv_sec)
        return g_strdup(absolute);
    return g_strdup_printf("%s/%" PRIu64 " %" PRId64 ".%" PRIu32, name, (uint64_t)facts.stx_ino,
                           (int64_t)facts.stx_btime.tv_sec, facts.stx_btime.tv_nsec);
}

static char *digest_facts(const char *contents, const char *folder)
{
    const char *const facts[] = {contents, folder};
    GString *origin = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, facts[i], -1);
        g_string_append_printf(origin, "%s%.*s", i ? " " : "", HT_ORIGIN_WORD, digest);
    }
    return g_string_free(origin, FALSE);
}

char *ht_origin_of(const char *input)
{
    g_autofree char *plain = ht_input_plain_path(input), *real = realpath(input, NULL);
    g_autofree char *absolute = g_canonicalize_filename(real ? real : plain, NULL);
    g_autofree char *contents = describe_contents(input), *folder = describe_folder(absolute);
    return digest_facts(contents, folder);
}

char *ht_origin_of_set(const char *root, const ht_file_set *files)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (int64_t i = 0; i < files->count; i++) {
        if (i % (files->count / SAMPLED_MEMBERS + 1)) {
            ht_input_digest(sum, files->paths[i]);
        } else {
            g_autofree char *contents = describe_contents(files->paths[i]);
            ht_digest_text(sum, contents);
        }
    }
    g_autofree char *real = realpath(root, NULL);
    g_autofree char *inside = g_build_filename(real ? real : root, "*", NULL);
    g_autofree char *folder = describe_folder(inside);
    return digest_facts(g_checksum_get_string(sum), folder);
}

bool ht_origin_is_same(const char *one, const char *other)
{
    for (int at = 0; at < HT_ORIGIN_LENGTH; at += HT_ORIGIN_WORD + 1)
        if (memcmp(one + at, other + at, HT_ORIGIN_WORD) == 0)
            return true;
    return false;
}

bool ht_origin_is_unchanged(const char *one, const char *other)
{
    return memcmp(one, other, HT_ORIGIN_WORD) == 0;
}
