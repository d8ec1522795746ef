/* Runs the filter deep.cl from threads with a small stack, with another rounding, and with all
 * signals blocked. That filter divides its input by 3, needs 800 kB of stack, and divides an
 * integer by zero. */
#include <fenv.h>
#include <pthread.h>
#include <signal.h>

#include "check.h"

enum { WIDTH = 16 };

static volatile sig_atomic_t signals_heard;
static float samples[WIDTH], thirds[WIDTH];

static void hear(int number)
{
    signals_heard += number == SIGFPE;
}

static void *divide(void *pipeline)
{
    float made[WIDTH];
    ht_buffer input = {.size = sizeof input,
                       .data = samples,
                       .type = HT_FLOAT32,
                       .width = WIDTH,
                       .height = 1,
                       .planes = 1,
                       .bands = 1};
    ht_buffer output = input;
    output.data = made;
    run(pipeline, &input, &output);
    for (int i = 0; i < WIDTH; i++)
        CHECK(made[i] == thirds[i]);
    return NULL;
}

static void *divide_rounding_up(void *pipeline)
{
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    fesetround(FE_UPWARD);
    divide(pipeline);
    pthread_sigmask(SIG_BLOCK, NULL, &signals);
    CHECK(fegetround() == FE_UPWARD && sigismember(&signals, SIGFPE));
    return NULL;
}

static void run_on_thread(void *(*work)(void *), void *user, size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    CHECK(!stack_bytes || pthread_attr_setstacksize(&settings, stack_bytes) == 0);
    CHECK(pthread_create(&thread, &settings, work, user) == 0 && pthread_join(thread, NULL) == 0);
}

int main(void)
{
    for (int i = 0; i < WIDTH; i++) {
        samples[i] = (float)i;
        thirds[i] = samples[i] / 3;
    }
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = hear}, NULL);
    ht_context *context = ht_context_new(NULL, NULL);
    ht_pipeline *pipeline = parse(context, "");
    CHECK(ht_pipeline_add(pipeline, "deep.cl", NULL));
    divide(pipeline);
    run_on_thread(divide_rounding_up, pipeline, 0);
    /* PoCL takes the signal over, and does not pass it on. */
    if (getenv("NEEDS_NO_DRIVER"))
        CHECK(raise(SIGFPE) == 0 && signals_heard == 1);
    run_on_thread(divide, pipeline, 512 << 10);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return 0;
}
