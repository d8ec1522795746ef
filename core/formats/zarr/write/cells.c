/* A cell counts down its missing samples atomically, so the thread that brings the last of them has
 * the cell to itself, and nothing is copied under the lock.
 *
 * A sweep that goes through many planes at once leaves a row of coarser cells waiting in each. To
 * bound that, a coarser cell that finds no memory gets a place in a temporary file, where its four
 * quarters lie one after another. Places are used again, so the file stays small. */
#include "formats/zarr/write/cells.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/type.h"
#include "formats/pyramid.h"
#include "io/bytes.h"
#include "io/temp_file.h"

#define TEMP_FILE "its temporary file, which the `tmp_dir` option can move"

enum { QUARTERS = 4 };

typedef struct cell {
    int64_t key;
    _Atomic int64_t missing; /* samples */
    ht_view view;            /* its data is NULL while the cell is in the file */
    int64_t place;           /* its offset in the file */
} cell;

struct ht_zarr_cells {
    const ht_zarr_layout *layout;
    const char *folder;
    int64_t quarter_bytes; /* of the largest quarter */
    GMutex lock;           /* guards the rest */
    GHashTable *waiting;   /* by key */
    int64_t room;          /* the bytes of memory that are left for coarser cells */
    int fd;
    int64_t file_bytes;
    GArray *free_places;
};

static void free_cell(void *pointer)
{
    g_free(((cell *)pointer)->view.data);
    g_free(pointer);
}

ht_zarr_cells *ht_zarr_cells_new(const ht_zarr_layout *layout, const char *folder)
{
    const ht_image *image = &layout->target->image;
    const int64_t *chunk = layout->levels->chunk;
    ht_zarr_cells *cells = g_new(ht_zarr_cells, 1);
    *cells = (ht_zarr_cells){
        .layout = layout,
        .folder = folder,
        .quarter_bytes = ht_ceil_div(chunk[HT_X], 2) * ht_ceil_div(chunk[HT_Y], 2) * image->bands *
                         ht_facts(image->type)->bytes,
        .waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_cell),
        .fd = -1,
        .free_places = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    g_mutex_init(&cells->lock);
    return cells;
}

void ht_zarr_cells_free(ht_zarr_cells *cells)
{
    if (cells->fd >= 0)
        close(cells->fd);
    g_hash_table_unref(cells->waiting);
    g_array_unref(cells->free_places);
    g_mutex_clear(&cells->lock);
    g_free(cells);
}

void ht_zarr_cells_allow(ht_zarr_cells *cells, int64_t bytes)
{
    HT_HOLD(&cells->lock);
    cells->room += bytes;
}

ht_region ht_zarr_cell_at(const ht_zarr_level *level, const int64_t *position)
{
    ht_region region = level->whole;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        region.start[axis] = position[axis] - position[axis] % level->chunk[axis];
        region.end[axis] = MIN(region.end[axis], region.start[axis] + level->chunk[axis]);
    }
    return region;
}

/* ---- The table ---- */

static int64_t bytes_of(const ht_view *view)
{
    return ht_region_samples(&view->region) * ht_facts(view->type)->bytes;
}

static bool allocate(ht_view *view, GError **error)
{
    view->data = g_try_malloc(bytes_of(view));
    return view->data || ht_codec_fail_for_memory(error);
}

/* Called with the lock. */
static bool find_room(ht_zarr_cells *self, const ht_zarr_level *level, cell *fresh, GError **error)
{
    if (level->number == 0 || bytes_of(&fresh->view) <= self->room) {
        self->room -= level->number ? bytes_of(&fresh->view) : 0;
        return allocate(&fresh->view, error);
    }
    if (self->fd < 0 && (self->fd = ht_temp_file_open(self->folder, error)) < 0)
        return ht_fail_within(error, TEMP_FILE);
    GArray *places = self->free_places;
    if (places->len) {
        fresh->place = g_array_index(places, int64_t, places->len - 1);
        g_array_set_size(places, places->len - 1);
    } else {
        fresh->place = self->file_bytes;
        self->file_bytes += QUARTERS * self->quarter_bytes;
    }
    return true;
}

/* The cell stays at least until the caller has counted in the samples that it brings. */
static cell *find_cell(ht_zarr_cells *self, const ht_zarr_level *level, const int64_t *position,
                       GError **error)
{
    const ht_region region = ht_zarr_cell_at(level, position);
    int64_t key = 0;
    for (int axis = HT_T; axis >= HT_X; axis--)
        key = key * ht_zarr_chunks_along(level, axis) + position[axis] / level->chunk[axis];
    key = key * HT_ZARR_MOST_LEVELS + level->number;
    HT_HOLD(&self->lock);
    cell *found = g_hash_table_lookup(self->waiting, &key);
    if (found)
        return found;
    g_autofree cell *fresh = g_new0(cell, 1);
    fresh->key = key;
    fresh->view = ht_view_dense(NULL, level->form.type, &region, true);
    atomic_init(&fresh->missing, ht_region_samples(&region));
    if (!find_room(self, level, fresh, error))
        return NULL;
    g_hash_table_insert(self->waiting, &fresh->key, fresh);
    return g_steal_pointer(&fresh);
}

static bool completes(cell *own, const ht_region *part)
{
    int64_t samples = ht_region_samples(part);
    return atomic_fetch_sub(&own->missing, samples) == samples;
}

/* Hands over a complete cell's samples, and forgets the cell. */
static ht_view take(ht_zarr_cells *self, const ht_zarr_level *level, cell *own, bool was_in_file)
{
    const ht_view view = own->view;
    HT_HOLD(&self->lock);
    if (was_in_file)
        g_array_append_val(self->free_places, own->place);
    else if (level->number)
        self->room += bytes_of(&view);
    g_hash_table_steal(self->waiting, &own->key);
    g_free(own);
    return view;
}

bool ht_zarr_cells_add(ht_zarr_cells *cells, const ht_view *part, ht_view *whole, GError **error)
{
    const ht_zarr_level *level = cells->layout->levels;
    cell *own = find_cell(cells, level, part->region.start, error);
    whole->data = NULL;
    if (!own)
        return false;
    ht_view_copy(&own->view, part);
    if (completes(own, &part->region))
        *whole = take(cells, level, own, false);
    return true;
}

/* ---- Coarser levels ---- */

/* Quarters count along x first. One that lies past the level's edge is empty. */
static ht_view quarter_of(const ht_zarr_level *coarser, const cell *own, int quarter, void *data)
{
    ht_region region = own->view.region;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        int64_t side = ht_ceil_div(coarser[-1].chunk[axis], 2);
        region.start[axis] += (quarter >> axis & 1) * side;
        region.end[axis] = MIN(region.end[axis], region.start[axis] + side);
    }
    return ht_view_dense(data, own->view.type, &region, true);
}

static bool read_back(const ht_zarr_cells *self, const ht_zarr_level *coarser, cell *own,
                      void *scratch, GError **error)
{
    if (!allocate(&own->view, error))
        return false;
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        const ht_view part = quarter_of(coarser, own, quarter, scratch);
        if (!ht_read_at(self->fd, scratch, bytes_of(&part),
                        own->place + quarter * self->quarter_bytes, error))
            return ht_fail_within(error, TEMP_FILE);
        ht_view_copy(&own->view, &part);
    }
    return true;
}

bool ht_zarr_cells_shrink(ht_zarr_cells *cells, const ht_zarr_level *coarser, const ht_view *finer,
                          ht_view *whole, GError **error)
{
    const int64_t *start = finer->region.start, *chunk = coarser[-1].chunk;
    const int64_t position[] = {start[HT_X] / 2, start[HT_Y] / 2, start[HT_Z], start[HT_T]};
    int quarter = (int)(start[HT_X] / chunk[HT_X] % 2 + start[HT_Y] / chunk[HT_Y] % 2 * 2);
    cell *own = find_cell(cells, coarser, position, error);
    whole->data = NULL;
    if (!own)
        return false;
    bool is_in_file = !own->view.data;
    g_autofree void *scratch = is_in_file ? g_try_malloc(cells->quarter_bytes) : NULL;
    if (is_in_file && !scratch)
        return ht_codec_fail_for_memory(error);
    ht_view part = quarter_of(coarser, own, quarter, scratch);
    if (!is_in_file)
        part = ht_view_part(&own->view, &part.region);
    ht_pyramid_shrink(&cells->layout->target->image, cells->layout->nearest,
                      &(ht_masked_view){.pixels = part}, &(ht_masked_view){.pixels = *finer});
    if (is_in_file && !ht_write_at(cells->fd, scratch, bytes_of(&part),
                                   own->place + quarter * cells->quarter_bytes, error))
        return ht_fail_within(error, TEMP_FILE);
    if (!completes(own, &part.region))
        return true;
    if (is_in_file && !read_back(cells, coarser, own, scratch, error))
        return false;
    *whole = take(cells, coarser, own, is_in_file);
    return true;
}
