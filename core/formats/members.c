/* Members that nobody holds wait in a queue, and the one that has waited longest is closed when the
 * queue is full. A file is checked for changes when it is closed, and when it is opened again. */
#include "formats/members.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cache_key.h"
#include "base/lock.h"
#include "formats/formats.h"
#include "io/remote.h"

/* All the sets of a process together keep this many idle files open, or a quarter of its
 * descriptors if that is less. Each set may keep a few whatever the others have taken. */
enum { MOST_IDLE = 128, FEW_IDLE = 2 };
static atomic_int idle_in_process;

static int most_idle(void)
{
    static atomic_int most;
    struct rlimit limit;
    if (!most)
        most =
            getrlimit(RLIMIT_NOFILE, &limit) ? FEW_IDLE : (int)MIN(limit.rlim_cur / 4, MOST_IDLE);
    return most;
}

struct ht_members {
    GMutex lock; /* for the queue, `change`, and each member's `holders` */
    GPtrArray *all, *sources;
    GQueue idle, held;  /* the members that are open without a holder, and those that have one */
    GError *change;     /* the first that was found when a file was closed */
    GChecksum *version; /* of all members, as they were first opened */
};

struct ht_member {
    ht_members *set;
    char *path;
    const ht_source_options *options;
    const ht_reader *main;
    const ht_format *bare; /* NULL, or the format that opens it directly */
    GMutex opening;
    ht_reader *reader; /* NULL while it is closed */
    GArray *version;   /* NULL until it is first opened */
    ht_remote *remote; /* for a URL: it keeps what has been fetched while the file is closed */
    int holders;
    GList link; /* in `idle` or `held` */
};

typedef struct member_source {
    ht_source source;
    ht_member *member;
    int64_t image;
    bool mask;
} member_source;

static void free_member(void *data)
{
    ht_member *member = data;
    g_clear_pointer(&member->reader, ht_reader_close);
    g_clear_pointer(&member->version, g_array_unref);
    ht_remote_close(member->remote);
    g_mutex_clear(&member->opening);
    g_free(member->path);
    g_free(member);
}

ht_members *ht_members_new(void)
{
    ht_members *members = g_new(ht_members, 1);
    *members = (ht_members){.all = g_ptr_array_new_with_free_func(free_member),
                            .sources = g_ptr_array_new_with_free_func(g_free),
                            .version = g_checksum_new(G_CHECKSUM_MD5)};
    g_mutex_init(&members->lock);
    return members;
}

void ht_members_free(ht_members *members)
{
    idle_in_process -= (int)members->idle.length;
    g_ptr_array_unref(members->all);
    g_ptr_array_unref(members->sources);
    g_clear_error(&members->change);
    g_checksum_free(members->version);
    g_mutex_clear(&members->lock);
    g_free(members);
}

ht_member *ht_members_add(ht_members *members, const char *path, const ht_source_options *options,
                          const ht_reader *main)
{
    ht_member *member = g_new(ht_member, 1);
    *member = (ht_member){members, g_strdup(path), options, main, .link.data = member};
    member->remote = ht_remote_new(path);
    g_mutex_init(&member->opening);
    g_ptr_array_add(members->all, member);
    return member;
}

ht_member *ht_members_add_bare(ht_members *members, const char *path, const ht_format *format)
{
    ht_member *member = ht_members_add(members, path, NULL, NULL);
    member->bare = format;
    return member;
}

/* ---- Opening and closing ---- */

/* The blocks count too, since the sources that stand for the file have promised them. */
static GArray *version_of(const ht_reader *reader)
{
    GArray *key = ht_cache_key_new();
    if (reader->format->identify)
        reader->format->identify(reader, key);
    if (!reader->format->image)
        return key;
    const ht_input *first = reader->format->image(reader, 0);
    HT_CACHE_KEY_ADD(key, (double)reader->count, first->pixels.type, first->mask != NULL,
                     (double)ht_region_samples(&first->pixels.whole));
    ht_cache_key_add_blocking(key, &first->pixels.blocking);
    return key;
}

static bool open_member(ht_member *self, GError **error)
{
    const ht_location location = {self->bare ? self->bare : ht_format_to_read(self->path),
                                  .path = self->path};
    g_autoptr(ht_reader) reader = (self->bare ? self->bare->open : ht_formats_open)(
        &location, self->options, self->main, error);
    if (!reader)
        return false;
    g_autoptr(GArray) version = version_of(reader);
    if (self->version && !ht_cache_key_equal(self->version, version))
        return ht_fail(error, HT_FAILED, "%s: the file changed while it was being read; run again",
                       self->path);
    HT_HOLD(&self->set->lock);
    if (!self->version) {
        g_checksum_update(self->set->version, (const guchar *)version->data,
                          (gssize)(version->len * sizeof(double)));
        self->version = g_steal_pointer(&version);
    }
    self->reader = g_steal_pointer(&reader);
    return true;
}

static void add_holder(ht_member *self)
{
    HT_HOLD(&self->set->lock);
    if (self->holders++ > 0)
        return;
    if (self->reader) {
        g_queue_unlink(&self->set->idle, &self->link);
        idle_in_process--;
    }
    g_queue_push_tail_link(&self->set->held, &self->link);
}

const ht_reader *ht_member_hold(ht_member *member, GError **error)
{
    add_holder(member);
    g_mutex_lock(&member->opening);
    const ht_reader *reader = member->reader || open_member(member, error) ? member->reader : NULL;
    g_mutex_unlock(&member->opening);
    if (!reader)
        ht_member_release(member);
    return reader;
}

/* With the set's lock. */
static void check_unchanged(ht_members *set, const ht_reader *reader)
{
    if (!set->change && reader->format->unchanged)
        reader->format->unchanged(reader, &set->change);
}

void ht_member_release(ht_member *member)
{
    ht_members *set = member->set;
    g_autoptr(ht_reader) oldest = NULL; /* It is closed once the lock is let go. */
    HT_HOLD(&set->lock);
    if (--member->holders > 0)
        return;
    g_queue_unlink(&set->held, &member->link);
    if (!member->reader)
        return;
    g_queue_push_tail_link(&set->idle, &member->link);
    if (++idle_in_process <= most_idle() || set->idle.length <= FEW_IDLE)
        return;
    idle_in_process--;
    oldest = g_steal_pointer(&((ht_member *)g_queue_pop_head_link(&set->idle)->data)->reader);
    check_unchanged(set, oldest);
}

bool ht_members_unchanged(ht_members *members, GError **error)
{
    HT_HOLD(&members->lock);
    for (const GList *link = members->idle.head; link; link = link->next)
        check_unchanged(members, ((const ht_member *)link->data)->reader);
    for (const GList *link = members->held.head; link; link = link->next)
        if (((const ht_member *)link->data)->reader)
            check_unchanged(members, ((const ht_member *)link->data)->reader);
    if (members->change)
        g_propagate_error(error, g_error_copy(members->change));
    return !members->change;
}

void ht_members_identify(ht_members *members, GArray *key)
{
    HT_HOLD(&members->lock);
    g_autoptr(GChecksum) sum = g_checksum_copy(members->version);
    const char *digest = g_checksum_get_string(sum);
    ht_cache_key_add_bytes(key, digest, strlen(digest));
}

/* ---- Sources ---- */

static const ht_source *source_in(const ht_reader *reader, int64_t image, bool mask)
{
    const ht_input *input = reader->format->image(reader, image);
    return mask ? input->mask : &input->pixels;
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const member_source *self = source->state;
    const ht_reader *reader = ht_member_hold(self->member, error);
    if (!reader)
        return false;
    const ht_source *own = source_in(reader, self->image, self->mask);
    bool read = own->read(own, block, error);
    ht_member_release(self->member);
    return read;
}

static void expect_blocks(const ht_source *source, const ht_region *region, const ht_fetcher *parts)
{
    const member_source *self = source->state;
    const ht_reader *reader = ht_member_hold(self->member, NULL);
    if (!reader)
        return;
    const ht_source *own = source_in(reader, self->image, self->mask);
    if (own->expect) /* A file that was opened anew may have come into memory meanwhile. */
        own->expect(own, region, parts);
    ht_member_release(self->member);
}

const ht_source *ht_member_source(ht_member *member, int64_t image, bool mask)
{
    const ht_source *own = source_in(member->reader, image, mask);
    /* The parts of such a source must keep their addresses, so its file is never closed. */
    if (own->assemble) {
        add_holder(member);
        return own;
    }
    member_source *made = g_new(member_source, 1);
    *made = (member_source){*own, member, image, mask};
    made->source.read = read_block;
    made->source.expect = own->expect ? expect_blocks : NULL;
    made->source.state = made;
    g_ptr_array_add(member->set->sources, made);
    return &made->source;
}
