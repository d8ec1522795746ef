/* Catches SIGFPE, and moves the thread on to the instruction after the division. */
#include "device/pocl/division.h"

#ifdef __x86_64__

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

static _Thread_local volatile bool forgiving;
static struct sigaction earlier;
static bool is_caught;
static pthread_rwlock_t running = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* A division is some prefixes, the opcode F6 or F7, and a ModRM byte that names the divisor. One in
 * memory may also have a SIB byte and a displacement. */
static int length_of_division(const uint8_t *code)
{
    enum { IN_REGISTER = 3, HAS_SIB = 4, NO_BASE = 5 };
    int length = 0;
    while ((code[length++] & 0xfe) != 0xf6)
        continue;
    const int mode = code[length] >> 6;
    int base = code[length++] & 7;
    if (mode == IN_REGISTER)
        return length;
    if (base == HAS_SIB)
        base = code[length++] & 7;
    return length + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

static void on_signal(int number, siginfo_t *details, void *context)
{
    if (forgiving && details->si_code == FPE_INTDIV) {
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += length_of_division(details->si_addr);
    } else if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        sigaction(number, &earlier, NULL);
        (void)raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, details, context);
    } else {
        earlier.sa_handler(number);
    }
}

static void catch_signal(void)
{
    struct sigaction current;
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
              &current);
    if (current.sa_sigaction != on_signal)
        earlier = current;
    is_caught = true;
}

void ht_divisions_suspend(bool suspend)
{
    if (suspend) {
        pthread_rwlock_wrlock(&running);
        return;
    }
    if (is_caught)
        catch_signal();
    pthread_rwlock_unlock(&running);
}

/* A program may block all signals on its threads, and a blocked SIGFPE ends the process. */
void ht_divisions_forgive(bool forgive)
{
    static pthread_once_t caught = PTHREAD_ONCE_INIT;
    static _Thread_local sigset_t blocked;
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGFPE);
    forgiving = forgive;
    if (forgive) {
        pthread_rwlock_rdlock(&running);
        pthread_once(&caught, catch_signal);
        pthread_sigmask(SIG_UNBLOCK, &own, &blocked);
        return;
    }
    if (sigismember(&blocked, SIGFPE))
        pthread_sigmask(SIG_BLOCK, &own, NULL);
    pthread_rwlock_unlock(&running);
}

#else

void ht_divisions_forgive(bool forgive)
{
    (void)forgive;
}

void ht_divisions_suspend(bool suspend)
{
    (void)suspend;
}

#endif
