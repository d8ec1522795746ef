/* Each layout gets a source for the whole image, in blocks that suit it. A view is then put
 * together page by page, from the source of each page's layout. */
#include "formats/tiff/read/layouts.h"

typedef struct layouts {
    int64_t channels;
    const ht_source *of_page[];
} layouts;

static bool assemble(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                     GError **error)
{
    const layouts *self = source->state;
    const int64_t *start = view->region.start, *end = view->region.end;
    int64_t bands = source->whole.end[HT_BAND] / self->channels;
    for (int64_t t = start[HT_T]; t < end[HT_T]; t++)
        for (int64_t z = start[HT_Z]; z < end[HT_Z]; z++)
            for (int64_t c = start[HT_BAND] / bands; c * bands < end[HT_BAND]; c++) {
                const ht_region page = {{0, 0, z, t, c * bands},
                                        {INT64_MAX, INT64_MAX, z + 1, t + 1, (c + 1) * bands}};
                ht_view own = ht_view_part(view, &page);
                int64_t index = (t * source->whole.end[HT_Z] + z) * self->channels + c;
                if (!parts->fetch(parts->cache, self->of_page[index], &own, error))
                    return false;
            }
    return true;
}

static bool same_layout(const ht_tiff_page *a, const ht_tiff_page *b)
{
    return a->chunk_width == b->chunk_width && a->chunk_height == b->chunk_height &&
           a->tiled == b->tiled && a->planar == b->planar && a->compression == b->compression;
}

/* For the planner: the largest blocks, and the dearest way to read them. */
static void widen(ht_blocking *typical, const ht_blocking *own)
{
    typical->unaligned |= own->width != typical->width || own->height != typical->height;
    if (own->width * own->height > typical->width * typical->height) {
        typical->width = own->width;
        typical->height = own->height;
    }
    typical->planar &= own->planar;
    typical->access = MAX(typical->access, own->access);
    typical->thread_bytes = MAX(typical->thread_bytes, own->thread_bytes);
}

bool ht_tiff_serve_layouts(ht_tiff_source *state, int64_t count, ht_tiff_file *owner,
                           ht_source *source, GError **error)
{
    g_autofree layouts *made = g_malloc(sizeof *made + count * sizeof(ht_source *));
    g_autoptr(GArray) firsts = g_array_new(false, false, sizeof(int64_t)); /* page of each layout */
    ht_blocking typical = source->blocking;
    for (int64_t i = 0; i < count; i++) {
        made->of_page[i] = NULL;
        for (guint k = 0; k < firsts->len && !made->of_page[i]; k++) {
            int64_t first = g_array_index(firsts, int64_t, k);
            if (same_layout(state->pages[first], state->pages[i]))
                made->of_page[i] = made->of_page[first];
        }
        if (made->of_page[i])
            continue;
        ht_source *own = ht_tiff_file_keep(owner, g_new(ht_source, 1));
        if (!ht_tiff_source_serve(state, state->pages[i], &source->whole, own, error))
            return false;
        widen(&typical, &own->blocking);
        made->of_page[i] = own;
        g_array_append_val(firsts, i);
    }
    made->channels = state->channels;
    if (firsts->len > 1)
        *source = (ht_source){source->whole, source->type, typical, .assemble = assemble,
                              .state = ht_tiff_file_keep(owner, g_steal_pointer(&made))};
    return true;
}
