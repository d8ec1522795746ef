/* A mutex that is released when its scope ends, on every way out. */
#ifndef HT_BASE_LOCK_H
#define HT_BASE_LOCK_H

#include <glib.h>

/* Holds the mutex until the end of the scope. */
#define HT_HOLD(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) ht_holder = g_mutex_locker_new(mutex)

#endif
