/* The parts of remote files that are in memory or on their way. There is one store for the process,
 * so its memory and its connections are bounded however many files are open. One lock guards all
 * that is declared here, and each function is called with it held. */
#ifndef HT_IO_REMOTE_STORE_H
#define HT_IO_REMOTE_STORE_H

#include "io/remote.h"
#include "modules/remote/table.h"

enum {
    HT_LARGEST_RANGE = 2 << 20,
    HT_AHEAD_BYTES = 40 << 20 /* the most that is fetched before it is read */
};

extern GMutex ht_store_lock;

typedef struct ht_stored_range ht_stored_range;

typedef struct ht_stored_file {
    char *name; /* as GDAL spells it */
    const ht_remote_table *module;
    int handles;
    GCond changed; /* a request has ended */

    GTree *ranges;        /* by offset; they do not overlap */
    int queued, arriving; /* counts of its ranges */

    /* From the first answer. Until then the size is -1. */
    int64_t size;
    char *version;
    bool unverified; /* bytes have come without a version since the last check was sent */

    GError *failure; /* the first */
    bool absent;
    atomic_bool abandoned; /* it has failed or is being closed */

    int64_t last_miss, stride; /* for guesses.c */
} ht_stored_file;

typedef enum ht_range_state { HT_RANGE_QUEUED, HT_RANGE_ARRIVING, HT_RANGE_ENDED } ht_range_state;

/* The subject of one request. If it has ended and its file has not failed, it has its data. */
struct ht_stored_range {
    ht_stored_file *file;
    int64_t offset, bytes;
    ht_range_state state;
    uint8_t *data;
    bool guessed;   /* nobody announced it */
    int64_t unread; /* how many more bytes are to be read from it, as far as is known */
    int readers;
    GQueue *queue; /* NULL, or the one that holds `link` */
    GList link;
    int64_t queued_at; /* by the clock of ranges.c */
};

/* A range of no bytes at this offset is a check that the file is still of its first version. */
#define HT_CHECK_OFFSET INT64_MAX

/* ---- ranges.c ---- */

ht_stored_file *ht_stored_file_new(const char *name);
/* For a file that has no handle left. It is freed once its last request has ended. */
void ht_stored_file_close(ht_stored_file *file);
/* Takes over the error. */
void ht_stored_file_fail(ht_stored_file *file, GError *error);

/* The last range that starts at or before `offset`, or NULL. */
ht_stored_range *ht_range_before(const ht_stored_file *file, int64_t offset);
/* Queues a range as it is. */
ht_stored_range *ht_range_add(ht_stored_file *file, int64_t offset, int64_t bytes, bool guessed);
/* Queues those of the bytes that lie in the file and in no range yet. */
void ht_ranges_want(ht_stored_file *file, int64_t offset, int64_t bytes, bool guessed);
/* Queues a check of the file's version, unless one is under way. */
void ht_ranges_want_check(ht_stored_file *file);

/* A held range stays in memory, and is fetched before all that nobody waits for. */
void ht_range_hold(ht_stored_range *range);
void ht_range_release(ht_stored_range *range, int64_t bytes_read);

/* Returns the next range to fetch, which is then arriving, or NULL if none should be yet. */
ht_stored_range *ht_range_take(bool held_only);
/* Takes over the answer's data. */
void ht_range_end(ht_stored_range *range, bool succeeded, const ht_remote_answer *answer);

/* ---- guesses.c ---- */

/* For a read whose first byte is in no range: queues its bytes, and those likely to follow. */
void ht_guess_after_miss(ht_stored_file *file, int64_t offset, int64_t bytes);
/* For a read that has found its range. */
void ht_guess_after_hit(const ht_stored_range *range);

/* ---- requests.c ---- */

/* Starts as many requests as there are ranges, threads and memory for. */
void ht_requests_start(void);

/* A request that nobody wants any more cannot always be stopped. This makes the process wait for
 * such requests when it exits, since GDAL would otherwise free their connections under them. */
void ht_requests_finish_before_exit(void);

#endif
