/* Opens any bytes as a TIFF, and reads a few blocks of each image. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/type.h"
#include "formats/tiff/table.h"

enum { MAX_BYTES = 16 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The last block, the first and the second, so that streams skip, restart and go on. */
static void read_some(const ht_source *source)
{
    const ht_blocking *blocking = &source->blocking;
    const int64_t steps[HT_AXES] = {blocking->width, blocking->height, 1, 1,
                                    blocking->planar ? 1 : source->whole.end[HT_BAND]};
    for (int turn = 0; turn < 3; turn++) {
        ht_region region;
        for (int axis = 0; axis < HT_AXES; axis++) {
            int64_t last = (source->whole.end[axis] - 1) / steps[axis];
            int64_t index = turn == 0 ? last : MIN(turn == 2 && axis == HT_Y, last);
            region.start[axis] = index * steps[axis];
            region.end[axis] = region.start[axis] + steps[axis];
        }
        if (ht_region_samples(&region) > MAX_BYTES / 8 || blocking->thread_bytes > MAX_BYTES)
            return;
        g_autofree void *samples =
            g_malloc(ht_region_samples(&region) * ht_facts(source->type)->bytes);
        ht_view block = ht_view_dense(samples, source->type, &region, false);
        g_autoptr(GError) error = NULL;
        g_assert_true(source->read(source, &block, &error) == !error);
    }
}

/* The whole reader. Start it on a folder of small TIFFs. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("input", 0);
    g_assert_true(write(descriptor, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    ht_source_options options = {.palette = size % 3,
                                 .axes = size % 5,
                                 .order = "ZTC",
                                 .channels = 2,
                                 .slices = 2,
                                 .level = size % 7 == 0};
    g_autoptr(GError) error = NULL;
    g_autoptr(ht_reader) reader =
        ht_tiff_format.open(&(ht_location){.path = path}, &options, NULL, &error);
    close(descriptor);
    g_assert_true(!reader != !error);
    if (!reader)
        return 0;
    json_decref(reader->format->report(reader));
    for (int64_t i = 0; i < MIN(reader->count, 4); i++) {
        const ht_input *image = reader->format->image(reader, i);
        read_some(&image->pixels);
        if (image->mask)
            read_some(image->mask);
    }
    return 0;
}
