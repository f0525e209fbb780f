/* Lone puts and gets, where they are RDMA transfers. PE 0 acts on the last PE. Link with -ldl. */
#include "scenario.h"
#include "sleeps.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

enum { ROUNDS = 100, WORDS = 100 };

static long words[WORDS];
static atomic_bool needs_waking;
static long sleeps;

static long on_sleep(struct system_call call)
{
    if (!needs_waking || syscall(SYS_gettid) != getpid())
        return make_call(call);
    __atomic_fetch_add(&sleeps, 1, __ATOMIC_RELAXED);
    long result = sleep_until_woken(call);
    EXPECT(result == 0 || errno != ETIMEDOUT);
    return result;
}

/* Three transfers a round. */
static void put_and_get(long *target, long rounds, int pe)
{
    long sent[WORDS], fetched[WORDS];
    for (long stamp = 1; stamp <= rounds; stamp++) {
        size_t count = 1 + (size_t)stamp % WORDS;
        fill(sent, count, stamp);
        shmem_long_put(target, sent, count, pe);
        fill(sent, count, -1);
        shmem_quiet();
        EXPECT_EQUAL(shmem_long_g(target, pe), stamp);
        shmem_long_get_nbi(fetched, target, count, pe);
        shmem_quiet();
        expect_filled(fetched, count, stamp);
    }
}

static void lone(void)
{
    if (me == 0)
        put_and_get(words, ROUNDS, npes - 1);
}

static bool is_stopped(long process)
{
    char path[64], line[512];
    snprintf(path, sizeof path, "/proc/%ld/stat", process);
    FILE *file = fopen(path, "r");
    EXPECT(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") T ");
}

/* Barriers are all the contact there has been. More puts follow than the target has buffers for. */
static void stopped(void)
{
    static long process;
    long *block = shmem_malloc(sizeof words);
    if (me == npes - 1)
        shmem_long_p(&process, getpid(), 0);
    shmem_barrier_all();
    if (me == 0) {
        long target = process;
        kill((pid_t)target, SIGSTOP);
        while (!is_stopped(target))
            usleep(1000);
        put_and_get(words, 3L * ROUNDS, npes - 1);
        put_and_get(block, ROUNDS, npes - 1);
        EXPECT(is_stopped(target));
        kill((pid_t)target, SIGCONT);
    }
    shmem_barrier_all();
    if (me == npes - 1)
        EXPECT_EQUAL(block[0], ROUNDS);
    shmem_free(block);
}

/* The writer makes no call after its put. */
static void wake_sleeper(shmem_ctx_t context, long round)
{
    static long flag, answer;
    int sleeper = npes - 1;
    sleeps = 0;
    shmem_barrier_all();
    if (me == sleeper) {
        needs_waking = true;
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        needs_waking = false;
        shmem_long_atomic_set(&answer, round, 0);
    } else if (me == 0) {
        while (shmem_long_g(&sleeps, sleeper) == 0)
            usleep(1000);
        for (long i = 0; i < round % 3; i++) { /* these wake it for nothing */
            shmem_ctx_long_p(context, words, i, sleeper);
            shmem_ctx_quiet(context);
        }
        usleep(round % 2 ? 30000 : 0);
        shmem_ctx_long_p(context, &flag, round, sleeper);
        while (__atomic_load_n(&answer, __ATOMIC_ACQUIRE) != round)
            usleep(100);
    }
    shmem_barrier_all();
}

static void sleeper(void)
{
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    for (long round = 1; round <= 12; round++)
        wake_sleeper(round <= 6 ? SHMEM_CTX_DEFAULT : context, round);
    shmem_ctx_destroy(context);
}

/* Operations on one word take effect in the order of their calls, by whichever path. */
static void one_word(void)
{
    static long word;
    unsigned short random[3] = {1, 2, 3};
    long expected = 0, early = 0, early_expected = 0;
    for (long step = 1; me == 0 && step <= 20L * ROUNDS; step++) {
        switch (nrand48(random) % 7) {
        case 0:
        case 1:
            shmem_long_p(&word, expected = step, npes - 1);
            break;
        case 2:
            shmem_long_atomic_add(&word, 3, npes - 1);
            expected += 3;
            break;
        case 3:
            EXPECT_EQUAL(shmem_long_g(&word, npes - 1), expected);
            break;
        case 4:
            shmem_long_get_nbi(&early, &word, 1, npes - 1);
            early_expected = expected;
            shmem_long_p(&word, expected = -step, npes - 1);
            __attribute__((fallthrough));
        default:
            shmem_quiet();
            EXPECT_EQUAL(early, early_expected);
        }
    }
}

/* The flag is a put or an atomic, and the data's path changes now and then. */
static void data_and_flag(void)
{
    static long flag, seen;
    long sent[WORDS];
    for (long stamp = 1; stamp <= 2L * ROUNDS; stamp++) {
        if (me == 0) {
            fill(sent, WORDS, stamp);
            shmem_long_put(words, sent, WORDS, npes - 1);
            if (stamp % 50 == 0)
                shmem_quiet();
            else
                shmem_fence();
            if (stamp % 3)
                shmem_long_p(&flag, stamp, npes - 1);
            else
                shmem_long_atomic_set(&flag, stamp, npes - 1);
            shmem_long_wait_until(&seen, SHMEM_CMP_EQ, stamp);
            shmem_quiet();
        } else if (me == npes - 1) {
            shmem_long_wait_until(&flag, SHMEM_CMP_EQ, stamp);
            expect_filled(words, WORDS, stamp);
            shmem_long_atomic_set(&seen, stamp, 0);
        }
    }
}

/* The atomics teach the library to hold the puts, and the tests show that an answer is awaited. */
static void put_and_test(void)
{
    static long answer;
    for (long stamp = 1; me == 0 && stamp <= ROUNDS; stamp++) {
        shmem_long_p(words, stamp, npes - 1);
        EXPECT(!shmem_long_test(&answer, SHMEM_CMP_NE, 0));
        shmem_long_atomic_inc(&words[1], npes - 1);
        shmem_quiet();
    }
}

static void fenced_stream(void)
{
    for (long i = 0; me == 0 && i < 200L * ROUNDS; i++) {
        shmem_long_p(&words[i % WORDS], i, npes - 1);
        shmem_fence();
    }
    shmem_barrier_all();
    if (me == npes - 1)
        expect_filled(words, WORDS, 200L * ROUNDS - WORDS);
}

static size_t resident_mib(void *block, size_t size)
{
    size_t page = (size_t)getpagesize(), resident = 0;
    unsigned char *pages = malloc(size / page);
    EXPECT_EQUAL(mincore(block, size, pages), 0);
    for (size_t i = 0; i < size / page; i++)
        resident += pages[i] & 1;
    free(pages);
    return resident * page >> 20;
}

/* Lone puts all over a large block commit little of it, and a large put no more than a piece. */
static void sparse(void)
{
    enum { SIZE = 512 << 20, STEP = 8 << 20 };
    static char large[1 << 17];
    char *block = shmem_align(STEP, SIZE);
    for (size_t offset = 0; me == 0 && offset < SIZE; offset += STEP) {
        shmem_char_p(block + offset, 1, npes - 1);
        shmem_quiet();
    }
    if (me == 0)
        shmem_putmem(block + SIZE / 2 + STEP / 2, large, sizeof large, npes - 1);
    shmem_barrier_all();
    for (size_t offset = 0; me == npes - 1 && offset < SIZE; offset += STEP)
        EXPECT_EQUAL(block[offset], 1);
    EXPECT(resident_mib(block, SIZE) <= 2 * 32 + 1);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"lone", lone},
        {"stopped", stopped},
        {"sleeper", sleeper},
        {"one-word", one_word},
        {"data-and-flag", data_and_flag},
        {"put-and-test", put_and_test},
        {"fenced-stream", fenced_stream},
        {"sparse", sparse},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
