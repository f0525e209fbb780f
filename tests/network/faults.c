/* Something happens to a PE while PE 0 reads from it or waits. */
#include "scenario.h"

#include <signal.h>
#include <sys/mman.h>

static long word;

static void read_for_ever(void)
{
    while (me == 0)
        EXPECT_EQUAL(shmem_long_g(&word, npes - 1), 0);
    shmem_barrier_all();
}

static void last_pe_raises(int signal_number)
{
    if (me == npes - 1)
        raise(signal_number);
    read_for_ever();
}

static void killed(void)
{
    last_pe_raises(SIGKILL);
}

static void frozen(void)
{
    last_pe_raises(SIGSTOP);
}

/* Late enough that PE 0 has no request of its own unanswered. */
static void last_pe_freezes_soon(void)
{
    if (me == npes - 1) {
        usleep(300000);
        raise(SIGSTOP);
    }
}

static void frozen_during_wait(void)
{
    last_pe_freezes_soon();
    shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
}

/* PE 2 ends PE 0's wait, during which PE 0 has asked after PE 1. Only then is PE 1 continued. */
static void bystander_frozen(void)
{
    static long pid;
    if (me == 1)
        shmem_long_p(&pid, getpid(), 0);
    shmem_barrier_all();
    if (me == 1) {
        usleep(50000);
        raise(SIGSTOP);
        shmem_long_atomic_add(&word, 2, 0);
    } else if (me == 2) {
        usleep(700000);
        shmem_long_atomic_add(&word, 1, 0);
    } else {
        shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
        shmem_quiet();
        /* Until it runs again, in case it has yet to stop. */
        while (shmem_long_test(&word, SHMEM_CMP_EQ, 1))
            EXPECT_EQUAL(kill((pid_t)pid, SIGCONT), 0);
    }
}

/* The test cuts the link when it reads this. */
static void announced(void)
{
    if (me == 0) {
        puts("running");
        fflush(stdout);
    }
    read_for_ever();
}

static void scalar_put(void)
{
    if (me == 0)
        shmem_long_p(&word, 0, npes - 1);
    read_for_ever();
}

static void unreadable_source(void)
{
    enum { BYTES = 256 << 10, READABLE = 64 << 10 };
    char *dest = shmem_malloc(BYTES);
    char *source = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(source != MAP_FAILED && mprotect(source, READABLE, PROT_READ) == 0);
    if (me == 0)
        shmem_putmem(dest, source, BYTES, npes - 1);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"killed", killed},
        {"frozen", frozen},
        {"announced", announced},
        {"put", scalar_put},
        {"unreadable", unreadable_source},
        {"frozen-during-wait", frozen_during_wait},
        {"frozen-before-finalize", last_pe_freezes_soon},
        {"bystander-frozen", bystander_frozen},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
