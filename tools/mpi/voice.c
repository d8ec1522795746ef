#include "voice.h"

#include <string.h>

/* A batch puts an input's name before a warning that is the same for many. */
static const char *gist_of(const voice *self, const char *text)
{
    const char *colon = strstr(text, ": ");
    g_autofree char *subject = g_strndup(text, colon ? colon - text : 0);
    GHashTable *inputs = self->inputs;
    return inputs && g_hash_table_contains(inputs, subject) ? colon : text;
}

static void say_warning(void *user, G_GNUC_UNUSED int from, const char *text,
                        G_GNUC_UNUSED size_t bytes)
{
    voice *self = user;
    if (g_hash_table_add(self->said, g_strdup(gist_of(self, text))))
        console_message(self->console, HT_WARNING, text);
}

static void say_detail(void *user, int from, const char *text, G_GNUC_UNUSED size_t bytes)
{
    voice *self = user;
    g_autofree char *line = g_strdup_printf("rank %d: %s", from, text);
    console_message(self->console, HT_DETAIL, line);
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void voice_learn_inputs(voice *self, const ht_batch *batch)
{
    GHashTable *inputs = new_set();
    for (guint i = 0; i < batch->entries->len; i++)
        g_hash_table_add(inputs, g_strdup(((ht_batch_entry *)batch->entries->pdata[i])->input));
    self->inputs = inputs;
}

void voice_init(voice *self, post *by, console *talk)
{
    *self = (voice){by, talk, .said = new_set()};
    post_handle(by, POST_WARNING, say_warning, self);
    post_handle(by, POST_DETAIL, say_detail, self);
}

void voice_clear(voice *self)
{
    g_hash_table_unref(self->said);
    if (self->inputs)
        g_hash_table_unref(self->inputs);
}

void voice_message(void *user, ht_level level, const char *text)
{
    voice *self = user;
    if (level == HT_WARNING || self->console->verbose)
        post_tell(self->post, level == HT_WARNING ? POST_WARNING : POST_DETAIL, text,
                  strlen(text) + 1);
}
