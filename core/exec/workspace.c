/* A workspace is as large as the larger of its two layouts, so that a worker can change variant
 * from one tile to the next. */
#include "exec/workspace.h"

#include "base/type.h"

static ht_workspace describe(ht_layout *const layouts[HT_VARIANTS])
{
    ht_workspace workspace = {.shapes = g_array_new(FALSE, FALSE, sizeof(ht_image_shape))};
    for (int variant = 0; variant < HT_VARIANTS && layouts[variant]; variant++) {
        const ht_layout *layout = layouts[variant];
        workspace.arena_bytes = MAX(workspace.arena_bytes, layout->arena_bytes);
        workspace.staging_bytes = MAX(workspace.staging_bytes, layout->staging_bytes);
        g_array_append_vals(workspace.shapes, layout->images->data, layout->images->len);
    }
    return workspace;
}

static bool allocate(ht_workspace *workspace, GError **error)
{
    if (!workspace->device) {
        workspace->host = g_try_malloc(workspace->arena_bytes);
        return workspace->host || ht_fail(error, HT_NO_MEMORY, "out of memory for a tile");
    }
    if (!(workspace->queue = ht_queue_new(workspace->device, error)))
        return false;
    bool staged = workspace->staging_bytes > 0;
    ht_memory *host = ht_host_buffer_new(
        workspace->queue, staged ? workspace->staging_bytes : workspace->arena_bytes, error);
    if (!host)
        return false;
    workspace->host = ht_host_buffer_data(host);
    workspace->arena =
        staged ? ht_buffer_new(workspace->queue, workspace->arena_bytes, error) : host;
    return workspace->arena != NULL;
}

ht_workspace *ht_workspace_new(ht_device *device, ht_layout *const layouts[HT_VARIANTS],
                               GError **error)
{
    ht_workspace *workspace = g_new(ht_workspace, 1);
    *workspace = describe(layouts);
    workspace->device = device;
    workspace->images = g_ptr_array_new();
    g_ptr_array_set_size(workspace->images, (int)workspace->shapes->len);
    if (!allocate(workspace, error))
        g_clear_pointer(&workspace, ht_workspace_free);
    return workspace;
}

void ht_workspace_free(ht_workspace *workspace)
{
    if (workspace->queue)
        ht_queue_free(workspace->queue);
    else
        g_free(workspace->host);
    g_array_unref(workspace->shapes);
    g_ptr_array_unref(workspace->images);
    g_free(workspace);
}

int64_t ht_workspace_bytes(const ht_workspace *workspace)
{
    int64_t bytes = workspace->arena_bytes + workspace->staging_bytes;
    for (guint i = 0; i < workspace->shapes->len; i++) {
        const ht_image_shape *shape = &g_array_index(workspace->shapes, ht_image_shape, i);
        bytes += shape->width * shape->height * ht_facts(shape->type)->bytes;
    }
    return bytes;
}

int64_t ht_workspace_excess(const ht_workspace *workspace, const ht_device *device,
                            ht_layout *const layouts[HT_VARIANTS])
{
    ht_workspace wanted = describe(layouts);
    g_autoptr(GArray) shapes = wanted.shapes;
    bool fits = workspace->device == device && workspace->arena_bytes >= wanted.arena_bytes &&
                workspace->staging_bytes >= wanted.staging_bytes &&
                !workspace->staging_bytes == !wanted.staging_bytes &&
                workspace->shapes->len >= shapes->len;
    for (guint i = 0; fits && i < shapes->len; i++) {
        const ht_image_shape *a = &g_array_index(shapes, ht_image_shape, i);
        const ht_image_shape *b = &g_array_index(workspace->shapes, ht_image_shape, i);
        fits = a->type == b->type && a->width <= b->width && a->height <= b->height;
    }
    return fits ? ht_workspace_bytes(workspace) - ht_workspace_bytes(&wanted) : INT64_MAX;
}

ht_memory *ht_workspace_image(ht_workspace *workspace, int index, GError **error)
{
    const ht_image_shape *shape = &g_array_index(workspace->shapes, ht_image_shape, index);
    if (!workspace->images->pdata[index])
        workspace->images->pdata[index] =
            ht_image_new(workspace->queue, shape->type, shape->width, shape->height, error);
    return workspace->images->pdata[index];
}
