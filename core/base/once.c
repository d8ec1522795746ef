/* Keeps a copy of every text in a hash set, so memory grows with the number of distinct warnings.
 */
#include "base/once.h"

#include "base/lock.h"

struct ht_once {
    GMutex lock;
    GHashTable *seen;
};

ht_once *ht_once_new(void)
{
    ht_once *once = g_new(ht_once, 1);
    g_mutex_init(&once->lock);
    once->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return once;
}

void ht_once_free(ht_once *once)
{
    g_hash_table_unref(once->seen);
    g_mutex_clear(&once->lock);
    g_free(once);
}

bool ht_once_is_first(ht_once *once, const char *text)
{
    HT_HOLD(&once->lock);
    return g_hash_table_add(once->seen, g_strdup(text));
}

typedef struct once_log {
    ht_log log;
    const ht_log *next;
    ht_once *warnings;
} once_log;

static void emit(void *user, ht_level level, const char *text)
{
    once_log *self = user;
    if (level != HT_WARNING || ht_once_is_first(self->warnings, text))
        ht_say(self->next, level, "%s", text);
}

ht_log *ht_once_log_new(const ht_log *next)
{
    once_log *self = g_new(once_log, 1);
    *self = (once_log){{emit, self}, next, ht_once_new()};
    return &self->log;
}

void ht_once_log_free(ht_log *log)
{
    once_log *self = log->user;
    ht_once_free(self->warnings);
    g_free(self);
}
