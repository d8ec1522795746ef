/* The waiting thread notes a signal, gives the work a few seconds to stop by itself, and then ends
 * the process by that signal. */
#include "signals.h"

#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* A kernel compiler or a stalled disk cannot be cancelled, and must not hold the user up. */
enum { GRACE_SECONDS = 3 };

static sigset_t awaited;
static bool has_grace;
static atomic_int caught;
static struct {
    GMutex lock;
    void (*call)(void *user);
    void *user;
} on_timeout;

void signals_on_timeout(void (*handler)(void *user), void *user)
{
    g_mutex_lock(&on_timeout.lock);
    on_timeout.call = handler;
    on_timeout.user = user;
    g_mutex_unlock(&on_timeout.lock);
}

int signals_caught(void)
{
    return caught;
}

void signals_obey(void)
{
    int number = caught;
    if (!number)
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    _exit(128 + number); /* the first process of a container survives its own signals */
}

static void *await_signal(void *unused G_GNUC_UNUSED)
{
    int number = 0;
    sigwait(&awaited, &number);
    caught = number;
    if (has_grace)
        g_usleep((gulong)GRACE_SECONDS * G_USEC_PER_SEC);
    /* The timeout handler may meet the same stalled disk, so an alarm ends the process
     * regardless. */
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    (void)signal(SIGALRM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    alarm(GRACE_SECONDS);
    g_mutex_lock(&on_timeout.lock);
    if (on_timeout.call)
        on_timeout.call(on_timeout.user);
    signals_obey();
    return NULL;
}

void signals_watch(bool cancellable)
{
    /* With these two blocked for good, the write that would raise them fails instead. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);

    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGQUIT};
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction inherited;
        sigaddset(&blocked, endings[i]);
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&awaited, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);

    has_grace = cancellable;
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, await_signal, NULL) == 0)
        pthread_detach(watcher);
    else
        pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
}
