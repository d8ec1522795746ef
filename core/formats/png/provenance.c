/* Walks the chunks before the pixels. Each is a length, a type, its data and a checksum. */
#include "formats/png/provenance.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "io/bytes.h"

enum { MOST_CHUNKS = 32, MOST_TEXT_BYTES = 1 << 26, CHECKSUM_BYTES = 4 };

typedef struct chunk_head {
    uint32_t bytes;
    char type[4];
} chunk_head;

/* In an iTXt chunk, two flags and two empty names follow the key. */
static char *read_text(int fd, const chunk_head *head, int64_t offset)
{
    bool international = memcmp(head->type, "iTXt", 4) == 0;
    size_t start = sizeof HT_PNG_PROVENANCE_KEY + (international ? 4 : 0);
    if ((!international && memcmp(head->type, "tEXt", 4) != 0) || head->bytes < start ||
        head->bytes > MOST_TEXT_BYTES)
        return NULL;
    g_autofree char *data = g_malloc0(head->bytes + 1);
    return ht_read_at(fd, data, head->bytes, offset, NULL) &&
                   g_str_equal(data, HT_PNG_PROVENANCE_KEY)
               ? g_strdup(data + start)
               : NULL;
}

static bool has_bytes(int fd, int64_t offset, const char expected[8])
{
    char found[8];
    return offset >= 0 && ht_read_at(fd, found, sizeof found, offset, NULL) &&
           memcmp(found, expected, sizeof found) == 0;
}

static char *find_text(int fd)
{
    int64_t offset = 8;
    char *text = NULL;
    for (int i = 0; i < MOST_CHUNKS && !text; i++) {
        chunk_head head;
        if (!ht_read_at(fd, &head, sizeof head, offset, NULL))
            break;
        head.bytes = GUINT32_FROM_BE(head.bytes);
        offset += sizeof head;
        text = read_text(fd, &head, offset);
        offset += (int64_t)head.bytes + CHECKSUM_BYTES;
    }
    return text;
}

char *ht_png_load_provenance(const char *path, bool *whole)
{
    *whole = false;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *text = has_bytes(fd, 0, "\x89PNG\r\n\x1a\n") ? find_text(fd) : NULL;
    *whole = has_bytes(fd, lseek(fd, 0, SEEK_END) - 8, "IEND\xae\x42\x60\x82");
    close(fd);
    return text;
}
