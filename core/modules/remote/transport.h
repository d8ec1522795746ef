/* The two ways of making one request, and what they have in common. */
#ifndef HT_MODULES_REMOTE_TRANSPORT_H
#define HT_MODULES_REMOTE_TRANSPORT_H

#include <glib.h>

#include "modules/remote/table.h"

typedef enum ht_remote_outcome {
    HT_REMOTE_DONE,
    HT_REMOTE_FAILED,
    HT_REMOTE_TRANSIENT /* it failed, and may work if it is repeated */
} ht_remote_outcome;

/* `url` is the request's name without GDAL's prefix. */
ht_remote_outcome ht_remote_ask_web(const char *url, const ht_remote_request *request,
                                    ht_remote_answer *answer);
ht_remote_outcome ht_remote_ask_bucket(const ht_remote_request *request, ht_remote_answer *answer);

/* Sets the answer's size, and its version from GDAL's list of response headers. */
void ht_remote_describe(ht_remote_answer *answer, int64_t size, char **headers);

/* These set the answer's cause, and return what kind of failure it is. */
ht_remote_outcome ht_remote_fail(ht_remote_answer *answer, ht_remote_outcome outcome,
                                 const char *format, ...) G_GNUC_PRINTF(3, 4);
ht_remote_outcome ht_remote_fail_with_status(ht_remote_answer *answer, int status);
ht_remote_outcome ht_remote_fail_without_ranges(ht_remote_answer *answer);
/* `text` is libcurl's own account of a connection that failed. */
ht_remote_outcome ht_remote_fail_to_transfer(ht_remote_answer *answer, const char *text);

#endif
