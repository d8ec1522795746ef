/* OpenJPEG allocates whatever a header asks for, and leaves a tile black if the data ends before
 * it. So the markers of ISO 15444-1 are walked here first. Of a JP2 file only the colour space and
 * the codestream count, since a palette or the meaning of a band is for the container to state. */
#include "modules/jpeg2000/codestream.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum { SOC = 0xff4f, SIZ = 0xff51, COD = 0xff52, SOT = 0xff90, EOC = 0xffd9 };
enum { SRGB = 16, SYCC = 18 };

/* Offsets from the start of a codestream, whose first segment is always SIZ. Each of the first four
 * is that of a word for x, which one for y follows. */
enum { END_AT = 8, START_AT = 16, TILE_AT = 24, TILE_START_AT = 32, COUNT_AT = 40, EACH_AT = 42 };

/* Returns a big-endian number, or 0 if it lies past the end. */
static int64_t number_at(const ht_codestream *from, int64_t at, int bytes)
{
    int64_t value = 0;
    for (int i = 0; i < bytes && at + bytes <= from->bytes; i++)
        value = value << 8 | from->data[at + i];
    return value;
}

/* Moves the start of a JP2 file to its codestream, and returns its colour space or 0. */
static int64_t skip_boxes(ht_codestream *self)
{
    int64_t space = 0;
    while (self->bytes >= 8 && number_at(self, 0, 2) != SOC) {
        const uint8_t *name = self->data + 4;
        bool is_long = number_at(self, 0, 4) == 1;
        int64_t header = is_long ? 16 : 8, length = number_at(self, is_long ? 12 : 0, 4);
        if (memcmp(name, "colr", 4) == 0 && !space && number_at(self, header, 1) == 1)
            space = number_at(self, header + 3, 4);
        if (memcmp(name, "jp2h", 4) == 0 || memcmp(name, "jp2c", 4) == 0)
            length = header;
        if (length < header || length > self->bytes)
            break;
        self->data += length;
        self->bytes -= length;
    }
    return space;
}

static int64_t side(const ht_codestream *self, int axis)
{
    return number_at(self, END_AT + 4 * axis, 4) - number_at(self, START_AT + 4 * axis, 4);
}

static double count_tiles(const ht_codestream *self)
{
    double tiles = 1;
    for (int at = 0; at <= 4; at += 4) {
        int64_t step = MAX(number_at(self, TILE_AT + at, 4), 1);
        int64_t length = number_at(self, END_AT + at, 4) - number_at(self, TILE_START_AT + at, 4);
        int64_t count = (length + step - 1) / step;
        tiles *= (double)count;
    }
    return tiles;
}

/* Returns the offset of the main header's first segment with this marker, or else of its end. */
static int64_t find_segment(const ht_codestream *self, int marker)
{
    int64_t at = 2;
    while (at < self->bytes && number_at(self, at, 2) != marker && number_at(self, at, 2) != SOT)
        at += 2 + number_at(self, at + 2, 2);
    return at;
}

/* Follows the tile-parts to the marker that ends the codestream. The last one may give its length
 * as 0, and then runs to that marker, after which a writer may have put zeros. */
static bool is_whole(ht_codestream *self)
{
    enum { LENGTH_AT = 6, PART_AT = 10 };
    int64_t at = find_segment(self, SOT), tiles = 0, end = self->bytes;
    while (self->data[end - 1] == 0)
        end--;
    while (number_at(self, at, 2) == SOT) {
        int64_t length = number_at(self, at + LENGTH_AT, 4);
        tiles += number_at(self, at + PART_AT, 1) == 0;
        at = length ? at + length : MAX(end - 2, at + 1);
    }
    if (number_at(self, at, 2) != EOC || (double)tiles < count_tiles(self))
        return false;
    self->bytes = at + 2;
    return true;
}

static char *check_shape(const ht_codestream *self, const ht_jpeg2000_block *block)
{
    int64_t width = side(self, 0), height = side(self, 1), count = number_at(self, COUNT_AT, 2);
    if (width < block->width || width > block->full_width || height < block->height ||
        height > block->full_height || count != block->components)
        return g_strdup_printf("it has %" PRId64 " x %" PRId64 " pixels of %" PRId64
                               " samples, where %" PRId64 " x %" PRId64 " of %d are expected",
                               width, height, count, block->full_width, block->full_height,
                               block->components);
    for (int64_t i = 0; i < count; i++) {
        int bits = (int)(number_at(self, EACH_AT + 3 * i, 1) & 0x7f) + 1;
        if (bits > block->bits)
            return g_strdup_printf("it has samples of %d bits, where %d are expected", bits,
                                   block->bits);
    }
    return NULL;
}

static bool is_ycbcr(const ht_codestream *self, ht_jpeg2000_ycbcr rule, int64_t space)
{
    enum { TRANSFORM_AT = 8 };
    /* Each component has a byte for its depth, and then its steps along x and y. */
    bool subsampled = number_at(self, EACH_AT + 4, 2) != number_at(self, EACH_AT + 1, 2);
    int64_t coding = find_segment(self, COD);
    bool transformed = number_at(self, coding + TRANSFORM_AT, 1) != 0;
    switch (rule) {
    case HT_YCBCR_IF_SHOWN: return subsampled || space == SYCC;
    case HT_YCBCR_UNLESS_SHOWN:
        return subsampled || space == SYCC || (!transformed && space != SRGB);
    default: return rule == HT_YCBCR_ALWAYS;
    }
}

char *ht_codestream_find(const ht_jpeg2000_block *block, ht_codestream *found)
{
    *found = (ht_codestream){block->stored, block->stored_bytes, false};
    int64_t space = skip_boxes(found);
    if (number_at(found, 0, 2) != SOC || number_at(found, 2, 2) != SIZ)
        return g_strdup("it has no codestream");
    if (!is_whole(found))
        return g_strdup("it is truncated or damaged");
    found->ycbcr = block->components >= 3 && is_ycbcr(found, block->ycbcr, space);
    return check_shape(found, block);
}
