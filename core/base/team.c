#include "base/team.h"

#include <string.h>
#include <unistd.h>

#include "base/lock.h"

enum { MESSAGE_BYTES = 4 << 20 };

/* What a rank brings to a meeting, for its whole branch. */
typedef struct verdict {
    uint64_t agenda;
    int code, gravity; /* 0 if all is well */
    char message[];
} verdict;

void ht_team_clear(ht_team *team)
{
    g_clear_error(&team->error);
    g_clear_slist(&team->litter, g_free);
}

int ht_team_parent(const ht_team *team)
{
    return team->rank ? team->rank & (team->rank - 1) : -1;
}

int ht_team_child(const ht_team *team, int number)
{
    int64_t step = (int64_t)1 << number;
    return team->rank % (2 * step) == 0 && team->rank + step < team->size ? (int)(team->rank + step)
                                                                          : -1;
}

static void send_bytes(ht_team *team, int to, GBytes *bytes)
{
    team->send(team, to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *ht_team_broadcast(ht_team *team, GBytes *bytes)
{
    if (team->rank)
        bytes = team->receive(team, ht_team_parent(team));
    for (int i = 0; ht_team_child(team, i) >= 0; i++)
        send_bytes(team, ht_team_child(team, i), bytes);
    return bytes;
}

static GBytes *new_verdict(uint64_t agenda, int code, int gravity, const char *message)
{
    size_t length = strlen(message) + 1;
    verdict *made = g_malloc0(sizeof *made + length);
    made->agenda = agenda;
    made->code = code;
    made->gravity = gravity;
    memcpy(made->message, message, length);
    return g_bytes_new_take(made, sizeof *made + length);
}

enum { CANCELLED = 1, AFTERMATH, FAILURE };

/* Once the alarm is raised rank 0 takes the shared files away, which may trip the others. */
static int gravity_of(const ht_team *team, const GError *own)
{
    if (own->code == HT_CANCELLED)
        return CANCELLED;
    return team->rank && ht_team_is_alarmed(team) ? AFTERMATH : FAILURE;
}

static GBytes *combine_verdicts(GBytes *ours, GBytes *theirs)
{
    const verdict *a = g_bytes_get_data(ours, NULL), *b = g_bytes_get_data(theirs, NULL);
    if (a->code || b->code || a->agenda == b->agenda)
        return g_bytes_ref(b->gravity > a->gravity ? theirs : ours);
    return new_verdict(0, HT_FAILED, FAILURE,
                       "the ranks disagree about the job; each must see the same files, pipeline "
                       "and plugins, under the same names");
}

static GError *hold_meeting(ht_team *team, uint64_t agenda, const GError *own)
{
    int gravity = own ? gravity_of(team, own) : 0;
    if (own && !ht_team_is_alarmed(team))
        team->raise_alarm(team, team->meetings + 1);
    g_autofree char *message = own && team->rank ? g_strdup_printf("rank %d on %s: %s", team->rank,
                                                                   team->host, own->message)
                                                 : g_strdup(own ? own->message : "");
    GBytes *branch = new_verdict(agenda, own ? own->code : 0, gravity, message);
    for (int i = 0; ht_team_child(team, i) >= 0; i++) {
        g_autoptr(GBytes) ours = branch;
        g_autoptr(GBytes) theirs = team->receive(team, ht_team_child(team, i));
        branch = combine_verdicts(ours, theirs);
    }
    if (team->rank) {
        send_bytes(team, ht_team_parent(team), branch);
        g_clear_pointer(&branch, g_bytes_unref);
    }
    g_autoptr(GBytes) agreed = ht_team_broadcast(team, branch);
    const verdict *all = g_bytes_get_data(agreed, NULL);
    team->meetings++;
    return all->code ? g_error_new_literal(ht_error_domain(), all->code, all->message) : NULL;
}

bool ht_team_meet(ht_team *team, const char *subject, int64_t fact, GError **error)
{
    if (!team)
        return !error || !*error;
    if (!team->error)
        team->error = hold_meeting(team, (uint64_t)g_str_hash(subject) << 32 ^ fact, *error);
    if (!team->error)
        return true;
    g_clear_error(error);
    *error = g_error_copy(team->error);
    return false;
}

static void merge_part(ht_team *team, char *items, size_t bytes, size_t item_bytes, ht_merge *merge)
{
    for (int i = 0; ht_team_child(team, i) >= 0; i++) {
        g_autoptr(GBytes) theirs = team->receive(team, ht_team_child(team, i));
        const char *others = g_bytes_get_data(theirs, NULL);
        for (size_t at = 0; at < bytes; at += item_bytes)
            merge(items + at, others + at, item_bytes);
    }
    if (team->rank)
        team->send(team, ht_team_parent(team), items, bytes);
    g_autoptr(GBytes) all = ht_team_broadcast(team, team->rank ? NULL : g_bytes_new(items, bytes));
    memcpy(items, g_bytes_get_data(all, NULL), bytes);
}

bool ht_team_merge(ht_team *team, void *items, int64_t count, size_t item_bytes, ht_merge *merge,
                   GError **error)
{
    size_t bytes = count * item_bytes, part = MESSAGE_BYTES / item_bytes * item_bytes;
    if (!ht_team_meet(team, "merge", (int64_t)bytes, error))
        return false;
    for (size_t at = 0; team && at < bytes; at += part)
        merge_part(team, (char *)items + at, MIN(part, bytes - at), item_bytes, merge);
    return true;
}

static void add(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    *(int64_t *)item += *(const int64_t *)other;
}

bool ht_team_sum(ht_team *team, int64_t *numbers, int64_t count, GError **error)
{
    return ht_team_merge(team, numbers, count, sizeof *numbers, add, error);
}

void ht_team_note_litter(ht_team *team, const char *path)
{
    HT_HOLD(&team->lock);
    team->litter = g_slist_prepend(team->litter, g_strdup(path));
}

void ht_team_remove_litter(ht_team *team)
{
    HT_HOLD(&team->lock);
    for (const GSList *each = team->litter; each; each = each->next)
        unlink(each->data);
    g_clear_slist(&team->litter, g_free);
}
