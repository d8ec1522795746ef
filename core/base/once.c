/* Keeps the text of every warning in a set, and drops one that is there already. Details always
 * pass. */
#include "base/once.h"

#include "base/lock.h"

typedef struct once {
    ht_log log;
    const ht_log *next;
    GMutex lock;
    GHashTable *warnings;
} once;

static void emit(void *user, ht_level level, const char *text)
{
    once *self = user;
    HT_HOLD(&self->lock);
    if (level != HT_WARNING || g_hash_table_add(self->warnings, g_strdup(text)))
        ht_say(self->next, level, "%s", text);
}

ht_log *ht_once_log_new(const ht_log *next)
{
    once *self = g_new(once, 1);
    *self = (once){{emit, self},
                   next,
                   .warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_mutex_init(&self->lock);
    return &self->log;
}

void ht_once_log_free(ht_log *log)
{
    once *self = log->user;
    g_hash_table_unref(self->warnings);
    g_mutex_clear(&self->lock);
    g_free(self);
}
