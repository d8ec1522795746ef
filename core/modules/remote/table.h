/* The table of the module that asks servers for bytes, through libgdal. It changes GDAL's settings
 * for the calling thread and keeps a connection there, so the core calls it only on threads that
 * do nothing else: see io/remote/requests.c. */
#ifndef HT_MODULES_REMOTE_TABLE_H
#define HT_MODULES_REMOTE_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* GDAL fetches this much of a file in a bucket just to open it, so these bytes come free. */
enum { HT_REMOTE_HEADER_BYTES = 16 << 10 };

typedef struct ht_remote_request {
    const char *name; /* as GDAL spells it, such as /vsis3/bucket/a.tif */
    /* A negative offset asks for the last `bytes` of the file. `bytes` may reach past its end. */
    int64_t offset, bytes;
    /* The answer must give the file's size and version, even at the cost of a second request. Only
     * then may `bytes` be 0. */
    bool describe;
    const atomic_bool *abandoned; /* once this is true, the request may fail early */
} ht_remote_request;

typedef struct ht_remote_answer {
    uint8_t *data;     /* for the caller to free with g_free, even after a failure */
    int64_t bytes;     /* fewer than were asked for only at the end of the file */
    int64_t size;      /* of the whole file, or -1 if the answer does not describe the file */
    char version[160]; /* its ETag, or else its date, or else empty */

    /* After a failure. The cause quotes nothing that the server sent, which may echo a token. */
    bool absent;
    char cause[240];
} ht_remote_answer;

typedef struct ht_remote_table {
    /* Repeats the request after failures that may pass. Safe on several threads at once. */
    bool (*fetch)(const ht_remote_request *request, ht_remote_answer *answer);
} ht_remote_table;

#endif
