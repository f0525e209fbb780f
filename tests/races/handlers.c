/* Signal handlers that store to globals. Build it with oshcc --check-races. */
#include "pairs.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;
long samples[4096];
static sigjmp_buf way_out;

static void sample(int number)
{
    samples[++ticks * 37 % 4096] = number;
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)context;
    EXPECT_EQUAL(info->si_signo, number);
    siglongjmp(way_out, 1);
}

/* Ticks interrupt malloc. The race shows that the detector is back after a jump from a handler. */
static void after_handlers(void)
{
    signal(SIGALRM, sample);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (ticks < 1000) {
        void *volatile block = malloc(5000);
        free(block);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    EXPECT(signal(SIGALRM, SIG_IGN) == sample);

    struct sigaction action = {.sa_sigaction = jump_out, .sa_flags = SA_SIGINFO}, old;
    sigaction(SIGALRM, &action, NULL);
    if (sigsetjmp(way_out, true) == 0)
        raise(SIGALRM);
    sigaction(SIGALRM, NULL, &old);
    EXPECT(old.sa_sigaction == jump_out);

    data[0] = 1; /* @after_handlers */
    barrier_unless_faulty();
    keep(shmem_long_g(data, (me + 1) % npes)); /* @after_handlers */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(after_handlers), {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
