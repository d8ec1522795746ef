/* Errors and log messages. An error is a GError whose code is an ht_status, and it gathers context
 * as it travels up, so that the user reads one sentence: what failed, on what, and what to try.
 *
 * A message never names a flag of the command. It says "the `memory` option", with the name that
 * halotile.h uses, and the command shows that as its flag (see tools/cli/flags.h).
 *
 * A message may name a URL as the user gave it, since these calls drop its credentials. */
#ifndef HT_BASE_ERROR_H
#define HT_BASE_ERROR_H

#include <glib.h>
#include <halotile/halotile.h>

/* A code that the core acts on: a device allocation failed, so a smaller tile may work. If it gets
 * out, it is reported as HT_FAILED. */
enum { HT_NO_MEMORY = 16 };

GQuark ht_error_domain(void);

/* Sets *error and returns false. */
bool ht_fail(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts context in front of *error's message and returns false. */
bool ht_fail_within(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Where warnings and details go. `emit` is safe on any thread. */
typedef struct ht_log {
    void (*emit)(void *user, ht_level level, const char *text); /* NULL says nothing */
    void *user;
} ht_log;

void ht_say(const ht_log *log, ht_level level, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
