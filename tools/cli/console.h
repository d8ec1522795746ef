/* Standard error: messages, and a progress bar if it is a terminal. Safe on several threads. */
#ifndef HT_CLI_CONSOLE_H
#define HT_CLI_CONSOLE_H

#include <glib.h>
#include <halotile/halotile.h>

typedef struct console {
    bool quiet, verbose;
    bool has_bar, bar_shown;
    int64_t started, drawn; /* monotonic microseconds */
    double first_fraction;  /* what was done at `started` */
    int64_t first_pixels;
    int64_t settled, files;
    GMutex lock;
} console;

void console_init(console *self, bool quiet, bool verbose);

/* For ht_context_options.message, with the console as `user`. */
void console_message(void *user, ht_level level, const char *text);

/* Prints a message whatever `quiet` says, with flags for the options that it names. */
void console_say(console *self, const char *text);

/* Sets the count of files that the bar shows. */
void console_count(console *self, int64_t settled, int64_t files);
void console_progress(console *self, double fraction, int64_t pixels);
void console_erase_bar(console *self);

/* Prints an error, and returns `status`. */
int complain(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
