/* Keeps track of what became of each file of a run. It prints errors as they come, and makes the
 * summary and the file of --report. Safe on several threads. */
#ifndef HT_CLI_LEDGER_H
#define HT_CLI_LEDGER_H

#include <jansson.h>

#include "console.h"

typedef struct ledger {
    console *console;
    const char *report; /* its path, or NULL */
    int64_t started;    /* monotonic microseconds */
    GMutex lock;
    GByteArray *states; /* of ht_file_state, by index */
    GPtrArray *rows;    /* by index: JSON text for the report, if one is wanted */
    int64_t counts[HT_FILE_FAILED + 1];
} ledger;

void ledger_init(ledger *self, console *talk, const char *report);
void ledger_clear(ledger *self);

/* An outcome as a row of the report, with its "index" added, so that it can be sent elsewhere. */
json_t *ledger_row(const ht_outcome *outcome);
/* Enters such a row, and frees it. Every file is entered as pending first, in order. */
void ledger_enter(ledger *self, json_t *row);

/* `stopped` is NULL, or why the run ended early. Does nothing if no report is wanted. */
bool ledger_write_report(ledger *self, const char *stopped, GError **error);

/* As "12 files in 3.4 s: 9 done, 2 skipped, 1 failed", for the caller to free. */
char *ledger_summary(ledger *self);

#endif
