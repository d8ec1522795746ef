/* Read-ahead has no thread of its own: a worker that starts a tile also announces later ones, until
 * the blocks that are announced and not yet read fill a window. It announces several tiles at a
 * time, so that a source can fetch their blocks in a few large requests. */
#include "exec/ahead.h"

#include "plan/tiles/footprint.h"

/* The share of the window that is announced at a time. The window counts decoded bytes, which are
 * seldom fewer than the stored ones. */
static const double group_share = 0.25;

struct ht_ahead {
    const ht_dispatch *dispatch;
    const ht_schedule *schedule;
    int64_t tile_count;
    ht_tile_finder *find;
    void *user;

    GMutex lock; /* is held by the worker that announces */
    ht_footprint *footprints;
    _Atomic int64_t announced; /* a count of tiles */
};

static const ht_source *source_of(const ht_dispatch *dispatch, const ht_value *leaf)
{
    return g_hash_table_lookup(dispatch->sources, leaf->node->feed);
}

ht_ahead *ht_ahead_new(const ht_dispatch *dispatch, int64_t tile_count, ht_tile_finder *find,
                       void *user)
{
    ht_schedule *const *schedules = dispatch->compiled->on[0].schedules;
    const ht_schedule *schedule = schedules[ht_usual_variant(schedules)];
    bool is_wanted = false;
    for (guint i = 0; i < schedule->leaves->len; i++)
        is_wanted |= source_of(dispatch, schedule->leaves->pdata[i])->expect != NULL;
    if (!is_wanted)
        return NULL;
    ht_ahead *self = g_new(ht_ahead, 1);
    *self =
        (ht_ahead){dispatch, schedule, tile_count,
                   find,     user,     .footprints = g_new(ht_footprint, schedule->value_count)};
    g_mutex_init(&self->lock);
    return self;
}

void ht_ahead_free(ht_ahead *ahead)
{
    if (!ahead)
        return;
    g_mutex_clear(&ahead->lock);
    g_free(ahead->footprints);
    g_free(ahead);
}

static void expect_tile(ht_ahead *self, int64_t index)
{
    ht_region tile = self->find(self->user, index);
    ht_footprints_find(self->schedule, &tile, self->footprints);
    for (guint i = 0; i < self->schedule->leaves->len; i++) {
        const ht_value *leaf = self->schedule->leaves->pdata[i];
        ht_cache_expect(self->dispatch->cache, source_of(self->dispatch, leaf),
                        &self->footprints[leaf->node->index].made);
    }
}

static void announce_group(ht_ahead *self)
{
    ht_cache *cache = self->dispatch->cache;
    const double enough = ht_cache_expected_share(cache) + group_share;
    int64_t next = self->announced;
    do
        expect_tile(self, next++);
    while (next < self->tile_count && ht_cache_expected_share(cache) < enough);
    ht_cache_announce(cache);
    self->announced = next;
}

void ht_ahead_advance(ht_ahead *ahead, int64_t index)
{
    if (!ahead)
        return;
    /* Announcing may take a while, as when it opens files. A worker waits only for its own tile. */
    if (index >= ahead->announced)
        g_mutex_lock(&ahead->lock);
    else if (!g_mutex_trylock(&ahead->lock))
        return;
    const double room = 1 - group_share;
    while (ahead->announced < ahead->tile_count &&
           (ahead->announced <= index || ht_cache_expected_share(ahead->dispatch->cache) <= room))
        announce_group(ahead);
    g_mutex_unlock(&ahead->lock);
}
