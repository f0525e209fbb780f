/* The fibers alone, with no job, so that they can be built for another processor. */
#include "base/iterations.h"

#include <errno.h>
#include <execinfo.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 3000, FRAMES = 64 };

static size_t right;

/* Enough values to fill every register that a call must preserve. */
#define TEN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DECLARE(n)              \
    size_t whole##n = seed + n; \
    double real##n = (double)seed / (n + 1);
#define COMPARE(n) is_kept &= whole##n == seed + n && real##n == (double)seed / (n + 1);

static void keep_registers(size_t index, void *unused)
{
    (void)unused;
    volatile size_t seed = index;
    TEN(DECLARE)
    errno = (int)index;
    for (size_t i = 0; i <= index % 3; i++)
        sh_iteration_poll();
    bool is_kept = errno == (int)index;
    TEN(COMPARE)
    void *frames[FRAMES];
    int depth = backtrace(frames, FRAMES);
    right += is_kept && depth >= 2 && depth < 8 && (size_t)__builtin_frame_address(0) % 16 == 0;
}

static void overflow(size_t index, void *last_frame)
{
    char frame[200] = {0};
    if (index < SIZE_MAX)
        overflow(index + 1, frame);
    puts(last_frame);
}

static void see_modes(size_t index, void *count)
{
    sigset_t blocked;
    (void)index;
    sh_iteration_poll();
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    *(size_t *)count += fegetround() == FE_UPWARD && sigismember(&blocked, SIGUSR1);
}

static void run(struct sh_loop *loop, void (*body)(size_t, void *), void *arg)
{
    sh_loop_begin(loop, COUNT, body, arg);
    sh_loop_run_round(loop, COUNT);
    sh_loop_widen(loop);
    while (!sh_loop_is_done(loop))
        sh_loop_run_round(loop, COUNT);
}

/* Fibers that are kept from an earlier loop. */
static bool fibers_follow_thread(struct sh_loop *loop)
{
    size_t count = 0;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    fesetround(FE_UPWARD);
    run(loop, see_modes, &count);
    return count == COUNT;
}

int main(int argc, char **argv)
{
    static struct sh_loop loop;
    sh_loop_create("test", &loop, 64 << 10, 1);
    sh_stacks_guard(&loop.stacks);
    loop.thread = sh_fiber_thread();
    run(&loop, argc > 1 ? overflow : keep_registers, argv[0]);
    printf("%zu of %d right on %zu stacks, by %s\n", right, COUNT, loop.stacks.count,
           loop.thread.is_plain ? "our switch" : "libc's");
    return right != COUNT || !fibers_follow_thread(&loop);
}
