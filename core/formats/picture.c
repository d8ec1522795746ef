/* A picture is a PNG. Its first chunk after the header names the software, and halotile knows its
 * own pictures by that chunk, so neither the text nor its place may change. */
#include "formats/picture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "formats/png/encoder.h"
#include "io/bytes.h"

#define SOFTWARE "halotile preview"

enum {
    FIRST_CHUNK_TYPE = 37, /* its offset, after the signature, IHDR and the chunk's length */
    QUICK_COMPRESSION = 3
};

bool ht_picture_check_name(const char *path, GError **error)
{
    const char *ending = strrchr(path, '.');
    return (ending && g_ascii_strcasecmp(ending, ".png") == 0) ||
           ht_fail(error, HT_REFUSED, "%s: a sheet is a PNG; give it a name that ends in .png",
                   path);
}

static const void *row_of(void *user, int64_t y, GError **error G_GNUC_UNUSED)
{
    const ht_picture *picture = user;
    return picture->rgb + y * picture->width * 3;
}

bool ht_picture_write(const ht_picture *picture, int fd, GError **error)
{
    const ht_png_header header = {
        .width = picture->width,
        .height = picture->height,
        .bits = 8,
        .colours = 3,
        .level = QUICK_COMPRESSION,
        .texts = {{"Software", SOFTWARE, false}, {"halotile", picture->legend, true}}};
    return ht_png_encode(&header, row_of, (void *)picture, fd, error);
}

bool ht_picture_is_ours(const char *path)
{
    static const char mark[] = "tEXtSoftware\0" SOFTWARE;
    char found[sizeof mark - 1];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_ours = ht_read_at(fd, found, sizeof found, FIRST_CHUNK_TYPE, NULL) &&
                   memcmp(found, mark, sizeof found) == 0;
    close(fd);
    return is_ours;
}
