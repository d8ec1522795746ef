/* Each message travels as a notice. Rank 0 puts the sender's number before a detail, and compares
 * warnings without the name of their input. */
#include "relay.h"

#include <string.h>

#include "io/url.h"

/* Skips the input's name that a batch puts before a warning. Each rank names the first of its own
 * files, so the same warning arrives under several names. */
static const char *without_input(const relay *self, const char *text)
{
    const char *colon = strstr(text, ": ");
    g_autofree char *subject = g_strndup(text, colon ? colon - text : 0);
    GHashTable *inputs = self->inputs;
    return inputs && g_hash_table_contains(inputs, subject) ? colon : text;
}

static void say_warning(void *user, G_GNUC_UNUSED int from, const char *text,
                        G_GNUC_UNUSED size_t bytes)
{
    relay *self = user;
    if (ht_once_is_first(self->warnings, without_input(self, text)))
        console_message(self->console, HT_WARNING, text);
}

static void say_detail(void *user, int from, const char *text, G_GNUC_UNUSED size_t bytes)
{
    relay *self = user;
    g_autofree char *line = g_strdup_printf("rank %d: %s", from, text);
    console_message(self->console, HT_DETAIL, line);
}

void relay_learn_inputs(relay *self, const ht_batch *batch)
{
    GHashTable *inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < batch->entries->len; i++)
        g_hash_table_add(inputs,
                         ht_path_public(((ht_batch_entry *)batch->entries->pdata[i])->input));
    self->inputs = inputs;
}

void relay_init(relay *self, transport *by, console *talk)
{
    *self = (relay){by, talk, .warnings = ht_once_new()};
    transport_set_handler(by, TOPIC_WARNING, say_warning, self);
    transport_set_handler(by, TOPIC_DETAIL, say_detail, self);
}

void relay_clear(relay *self)
{
    ht_once_free(self->warnings);
    if (self->inputs)
        g_hash_table_unref(self->inputs);
}

void relay_message(void *user, ht_level level, const char *text)
{
    relay *self = user;
    if (level == HT_WARNING || self->console->verbose)
        transport_notify(self->transport, level == HT_WARNING ? TOPIC_WARNING : TOPIC_DETAIL, text,
                         strlen(text) + 1);
}
