/* Lays out files that will be resampled, and so need not lie on one grid. Those that do are joined
 * into one patch as usual, so that a kernel reaches across their edges and leaves no seam. */
#include <string.h>

#include "base/map.h"
#include "formats/crs.h"
#include "formats/join/joined.h"

/* A sheet looks for its grid among this many of the latest, lest 10,000 grids take all day. */
enum { MOST_TRIED = 64 };

static void clear_patch(void *patch)
{
    g_clear_pointer(&((ht_patch *)patch)->control, g_bytes_unref);
}

static ht_patch *patch_at(const ht_joined *self, int64_t index)
{
    return &g_array_index(self->patches, ht_patch, index);
}

void ht_joined_use_patches(ht_joined *self)
{
    self->patches = g_array_new(FALSE, FALSE, sizeof(ht_patch));
    g_array_set_clear_func(self->patches, clear_patch);
    self->patch_of = g_new(int64_t, self->count);
    g_ptr_array_add(self->memory, self->patch_of);
}

/* One that states no system may lie anywhere, so it goes only with others that state none. */
static bool lies_on(const ht_patch *patch, const ht_patch *own, int64_t offset[2])
{
    const ht_image *grid = &patch->image, *image = &own->image;
    return grid->georeferenced && image->georeferenced && grid->classes == image->classes &&
           !grid->system.keys == !image->system.keys && ht_grid_offset(grid, image, offset) &&
           ht_crs_check_same(grid, image, NULL);
}

/* Returns the index of an earlier patch that takes the part, or -1. In a series, that can only be
 * the last one, and the part must cover the same ground. */
static int64_t find_patch(const ht_joined *self, const ht_patch *own, int64_t offset[2])
{
    bool is_mosaic = self->join == HT_JOIN_MOSAIC;
    int64_t last = (int64_t)self->patches->len - 1;
    for (int64_t i = last; i >= 0 && i > last - (is_mosaic ? MOST_TRIED : 1); i--) {
        const ht_image *grid = &patch_at(self, i)->image;
        if (lies_on(patch_at(self, i), own, offset) &&
            (is_mosaic || (!offset[HT_X] && !offset[HT_Y] && grid->width == own->image.width &&
                           grid->height == own->image.height)))
            return i;
    }
    offset[HT_X] = offset[HT_Y] = 0;
    return -1;
}

/* The part's file is about to be closed. */
static int64_t add_patch(ht_joined *self, ht_patch own)
{
    ht_system *system = &own.image.system;
    system->keys = ht_joined_keep(self, system->keys, system->key_words * sizeof *system->keys);
    system->numbers =
        ht_joined_keep(self, system->numbers, system->number_count * sizeof *system->numbers);
    system->text =
        system->text ? ht_joined_keep(self, system->text, strlen(system->text) + 1) : NULL;
    own.region = (ht_region){0};
    g_array_append_val(self->patches, own);
    return self->patches->len - 1;
}

bool ht_joined_place_in_patch(ht_joined *self, int64_t index, const ht_input *part, GError **error)
{
    ht_patch own;
    if (!ht_patch_of(&own, self->parts[index].path, part, error))
        return false;
    int64_t shift[HT_AXES] = {0}, found = find_patch(self, &own, shift);
    self->patch_of[index] = found >= 0 ? found : add_patch(self, own);
    if (self->join != HT_JOIN_MOSAIC && index > 0) {
        ht_axis axis = ht_join_axis(self->join);
        shift[axis] = self->parts[index - 1].region.end[axis];
    }
    ht_region *region = &self->parts[index].region;
    for (int axis = 0; axis < HT_AXES; axis++) {
        region->start[axis] += shift[axis];
        region->end[axis] += shift[axis];
    }
    ht_patch *patch = patch_at(self, self->patch_of[index]);
    patch->region = ht_region_hull(&patch->region, region);
    return true;
}

static void move(ht_region *region, const int64_t by[2])
{
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        region->start[axis] += by[axis];
        region->end[axis] += by[axis];
    }
}

void ht_joined_stack_patches(ht_joined *self)
{
    g_autofree int64_t(*shifts)[2] = g_malloc_n(self->patches->len, sizeof *shifts);
    int64_t top = 0;
    for (guint i = 0; i < self->patches->len; i++) {
        ht_patch *patch = patch_at(self, i);
        const int64_t *start = patch->region.start;
        ht_map_compose(patch->image.ground,
                       (double[]){(double)start[HT_X], 1, 0, (double)start[HT_Y], 0, 1});
        patch->image.width = ht_extent(&patch->region, HT_X);
        patch->image.height = ht_extent(&patch->region, HT_Y);
        shifts[i][HT_X] = -start[HT_X];
        shifts[i][HT_Y] = top - start[HT_Y];
        move(&patch->region, shifts[i]);
        top = patch->region.end[HT_Y];
    }
    for (int64_t i = 0; i < self->count; i++)
        move(&self->parts[i].region, shifts[self->patch_of[i]]);
}
