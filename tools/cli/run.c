/* halotile run */
#include <unistd.h>

#include "commands.h"
#include "signals.h"

/* A driver's teardown can take longer than a run, but a sanitizer's checks come at exit. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TEARS_DOWN 1
#elif defined(__has_feature)
#define TEARS_DOWN (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define TEARS_DOWN 0
#endif

static bool follow_progress(void *user, double share, int64_t pixels)
{
    console_progress(user, share, pixels);
    return !signals_caught();
}

static int run(session *self)
{
    ht_run_options options = {.size = sizeof options,
                              .overwrite = self->arguments.overwrite,
                              .sync = self->arguments.sync,
                              .progress = follow_progress,
                              .user = &self->console};
    if (!ht_run_file(self->pipeline, self->operands[0], self->arguments.output, &options,
                     &self->error))
        return session_fail(self);
    console_erase_bar(&self->console);
    if (!TEARS_DOWN)
        _exit(0);
    return 0;
}

const command run_command = {{"run", "PIPELINE INPUT -o OUTPUT",
                              "Run a pipeline of filters over a TIFF",
                              TAKES_PIPELINE | TAKES_OUTPUT | TAKES_BATCH | TAKES_ENGINE},
                             1,
                             1,
                             run};
