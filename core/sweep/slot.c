#include "sweep/slot.h"

#include "base/type.h"

static ht_slot describe(ht_layout *const layouts[HT_VARIANTS])
{
    ht_slot slot = {.shapes = g_array_new(FALSE, FALSE, sizeof(ht_image_shape))};
    for (int variant = 0; variant < HT_VARIANTS && layouts[variant]; variant++) {
        const ht_layout *layout = layouts[variant];
        slot.arena_bytes = MAX(slot.arena_bytes, layout->arena_bytes);
        slot.staging_bytes = MAX(slot.staging_bytes, layout->staging_bytes);
        g_array_append_vals(slot.shapes, layout->images->data, layout->images->len);
    }
    return slot;
}

static bool allocate(ht_slot *slot, GError **error)
{
    if (!slot->device) {
        slot->host = g_try_malloc(slot->arena_bytes);
        return slot->host || ht_fail(error, HT_NO_MEMORY, "out of memory for a tile");
    }
    if (!(slot->queue = ht_queue_new(slot->device, error)))
        return false;
    bool staged = slot->staging_bytes > 0;
    ht_memory *host =
        ht_host_buffer_new(slot->queue, staged ? slot->staging_bytes : slot->arena_bytes, error);
    if (!host)
        return false;
    slot->host = ht_host_buffer_data(host);
    slot->arena = staged ? ht_buffer_new(slot->queue, slot->arena_bytes, error) : host;
    return slot->arena != NULL;
}

ht_slot *ht_slot_new(ht_device *device, ht_layout *const layouts[HT_VARIANTS], GError **error)
{
    ht_slot *slot = g_new(ht_slot, 1);
    *slot = describe(layouts);
    slot->device = device;
    slot->images = g_ptr_array_new();
    g_ptr_array_set_size(slot->images, (int)slot->shapes->len);
    if (!allocate(slot, error))
        g_clear_pointer(&slot, ht_slot_free);
    return slot;
}

void ht_slot_free(ht_slot *slot)
{
    if (slot->queue)
        ht_queue_free(slot->queue);
    else
        g_free(slot->host);
    g_array_unref(slot->shapes);
    g_ptr_array_unref(slot->images);
    g_free(slot);
}

int64_t ht_slot_bytes(const ht_slot *slot)
{
    int64_t bytes = slot->arena_bytes + slot->staging_bytes;
    for (guint i = 0; i < slot->shapes->len; i++) {
        const ht_image_shape *shape = &g_array_index(slot->shapes, ht_image_shape, i);
        bytes += shape->width * shape->height * ht_facts(shape->type)->bytes;
    }
    return bytes;
}

int64_t ht_slot_excess(const ht_slot *slot, const ht_device *device,
                       ht_layout *const layouts[HT_VARIANTS])
{
    ht_slot wanted = describe(layouts);
    g_autoptr(GArray) shapes = wanted.shapes;
    bool fits = slot->device == device && slot->arena_bytes >= wanted.arena_bytes &&
                slot->staging_bytes >= wanted.staging_bytes &&
                !slot->staging_bytes == !wanted.staging_bytes && slot->shapes->len >= shapes->len;
    for (guint i = 0; fits && i < shapes->len; i++) {
        const ht_image_shape *a = &g_array_index(shapes, ht_image_shape, i);
        const ht_image_shape *b = &g_array_index(slot->shapes, ht_image_shape, i);
        fits = a->type == b->type && a->width <= b->width && a->height <= b->height;
    }
    return fits ? ht_slot_bytes(slot) - ht_slot_bytes(&wanted) : INT64_MAX;
}

ht_memory *ht_slot_image(ht_slot *slot, int index, GError **error)
{
    const ht_image_shape *shape = &g_array_index(slot->shapes, ht_image_shape, index);
    if (!slot->images->pdata[index])
        slot->images->pdata[index] =
            ht_image_new(slot->queue, shape->type, shape->width, shape->height, error);
    return slot->images->pdata[index];
}
