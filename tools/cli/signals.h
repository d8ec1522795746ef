/* Lets a signal stop a run cleanly. OpenCL drivers replace signal handlers, even for ignored
 * signals, so no handler is used: the signals are blocked in every thread, and one thread waits for
 * them. */
#ifndef HT_CLI_SIGNALS_H
#define HT_CLI_SIGNALS_H

#include <stdbool.h>

/* Call it before any thread starts. If `cancellable`, the work gets a moment to notice a signal
 * and tidy up; if not, a signal ends the process at once. */
void signals_watch(bool cancellable);

/* Sets what to call if the work does not stop in time, before the process ends. Once this returns,
 * an earlier one is not running. */
void signals_on_timeout(void (*handler)(void *user), void *user);

/* The number of the signal, or 0. */
int signals_caught(void);

/* Ends the process as the signal that was caught would have, if there was one. */
void signals_obey(void);

#endif
