/* One queue holds the idle datasets of the whole process, so that many threads on many files cannot
 * use up the descriptors. The one that has waited longest is closed first.
 *
 * A dataset usually goes back to the thread that opened it. That is because GDAL lets the datasets
 * which one thread opens share their sources, as two warped VRTs do. */
#include <cpl_multiproc.h>

#include "base/lock.h"
#include "modules/gdal/internal.h"

enum { MOST_IDLE = 64 };

typedef struct handle {
    const void *owner;
    GIntBig thread;
    GDALDatasetH dataset;
} handle;

static GMutex lock;
static GQueue idle = G_QUEUE_INIT; /* the most recently used first */

GDALDatasetH ht_gdal_take_handle(const void *owner, bool any_thread)
{
    HT_HOLD(&lock);
    for (GList *link = idle.head; link; link = link->next) {
        const handle *each = link->data;
        if (each->owner != owner || !(any_thread || each->thread == CPLGetPID()))
            continue;
        g_autofree handle *found = link->data;
        g_queue_delete_link(&idle, link);
        return found->dataset;
    }
    return NULL;
}

void ht_gdal_leave_handle(const void *owner, GDALDatasetH dataset)
{
    g_mutex_lock(&lock);
    g_queue_push_head(&idle, g_memdup2(&(handle){owner, CPLGetPID(), dataset}, sizeof(handle)));
    g_autofree handle *oldest = idle.length > MOST_IDLE ? g_queue_pop_tail(&idle) : NULL;
    g_mutex_unlock(&lock);
    if (oldest)
        GDALClose(oldest->dataset);
}

void ht_gdal_close_handles(const void *owner)
{
    for (GDALDatasetH dataset; (dataset = ht_gdal_take_handle(owner, true));)
        GDALClose(dataset);
}
