/* Loops give the plain program's results, whatever their iterations wait in. */
#include "random.h"
#include "scenario.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/resource.h>

enum { WORDS = 1 << 15, COUNT = 6000, FEW = 700, CHAIN = 60, THREADS = 3 };

static uint64_t *table;

static uint64_t word_of(int pe, size_t index)
{
    return scramble((uint64_t)pe * WORDS + index + 1);
}

static int owner(uint64_t key)
{
    return (int)((key >> 32) % (uint64_t)npes);
}

static void fill_table(void)
{
    if (table)
        return;
    table = shmem_malloc(WORDS * sizeof *table);
    for (size_t i = 0; i < WORDS; i++)
        table[i] = word_of(me, i);
    shmem_barrier_all();
}

struct chase {
    shmem_ctx_t ctx;
    pthread_t thread;
    size_t ended;
    unsigned char calls[COUNT];
};

static void chase_one(size_t index, void *argument)
{
    struct chase *chase = argument;
    uint64_t key = word_of(me, index);
    chase->calls[index]++;
    for (int hop = 0; hop < 3; hop++) {
        errno = (int)index;
        uint64_t found = shmem_ctx_uint64_g(chase->ctx, &table[key % WORDS], owner(key));
        EXPECT_EQUAL(errno, index);
        EXPECT_EQUAL(found, word_of(owner(key), key % WORDS));
        key = found;
    }
    EXPECT(pthread_equal(pthread_self(), chase->thread));
    chase->ended++;
}

static void chase_on(shmem_ctx_t ctx, size_t count)
{
    struct chase chase = {.ctx = ctx, .thread = pthread_self()};
    shmemx_forall(count, chase_one, &chase);
    EXPECT_EQUAL(chase.ended, count);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT_EQUAL(chase.calls[i], i < count);
}

static void chase(void)
{
    fill_table();
    chase_on(SHMEM_CTX_DEFAULT, COUNT);
    chase_on(SHMEM_CTX_DEFAULT, 1);
    chase_on(SHMEM_CTX_DEFAULT, 0);
}

static void get_shapes(size_t index, void *unused)
{
    (void)unused;
    uint64_t blocks[3], strided[4];
    size_t at = index % 1000, words = index % 50 == 0 ? WORDS - at : index % 300 + 1;
    uint64_t *large = malloc(words * sizeof *large), first = word_of(next_pe, at);
    shmem_uint64_get(large, &table[at], words, next_pe);
    EXPECT_EQUAL(large[0], first);
    EXPECT_EQUAL(large[words - 1], word_of(next_pe, at + words - 1));
    free(large);
    shmem_uint64_iget(strided, &table[at], 1, 5, 4, next_pe);
    EXPECT_EQUAL(strided[3], word_of(next_pe, at + 15));
    shmem_uint64_get_nbi(blocks, &table[at], 3, next_pe);
    shmem_quiet();
    EXPECT_EQUAL(blocks[2], word_of(next_pe, at + 2));
    uint8_t byte = shmem_uint8_g((uint8_t *)&table[at], next_pe);
    uint32_t half = shmem_uint32_atomic_fetch((uint32_t *)&table[at], next_pe);
    EXPECT(memcmp(&byte, &first, sizeof byte) == 0 && memcmp(&half, &first, sizeof half) == 0);
}

static void shapes(void)
{
    fill_table();
    shmemx_forall(FEW, get_shapes, NULL);
}

static void see_own_order(size_t index, void *slots)
{
    long *slot = (long *)slots + index, value = (long)index + 1;
    shmem_long_p(slot, value, next_pe);
    if (index % 3 == 0)
        shmem_quiet();
    else if (index % 3 == 1)
        shmem_pe_quiet(&next_pe, 1);
    else
        shmem_fence();
    EXPECT_EQUAL(shmem_long_atomic_fetch_add(slot, value, next_pe), value);
    EXPECT_EQUAL(shmem_long_atomic_compare_swap(slot, 2 * value, -value, next_pe), 2 * value);
    EXPECT_EQUAL(shmem_long_g(slot, next_pe), -value);
}

static void order(void)
{
    long *slots = shmem_calloc(COUNT, sizeof *slots);
    shmemx_forall(COUNT, see_own_order, slots);
    shmem_free(slots);
}

/* Far more than the network's windows hold, from buffers that each iteration then spoils. */
enum { PARCEL = 48 << 10, PARCELS = 400 };

static void put_parcel(size_t index, void *dest)
{
    char parcel[PARCEL];
    size_t bytes = index % 2 ? PARCEL : PARCEL / 16;
    memset(parcel, (int)index, bytes);
    shmem_putmem((char *)dest + index * PARCEL, parcel, bytes, next_pe);
    explicit_bzero(parcel, bytes);
}

static void pressure(void)
{
    char *dest = shmem_malloc((size_t)PARCELS * PARCEL);
    shmemx_forall(PARCELS, put_parcel, dest);
    shmem_barrier_all();
    for (size_t i = 0; i < PARCELS; i++)
        EXPECT_EQUAL(dest[i * PARCEL + (i % 2 ? PARCEL : PARCEL / 16) - 1], (char)i);
    shmem_free(dest);
}

static long locks[2], totals[2];

static void add_under_lock(size_t index, void *unused)
{
    (void)unused;
    size_t which = index % 2;
    if (index % 16 > 1)
        shmem_set_lock(&locks[which]);
    else
        while (shmem_test_lock(&locks[which])) {
        }
    shmem_long_p(&totals[which], shmem_long_g(&totals[which], 0) + 1, 0);
    shmem_clear_lock(&locks[which]);
}

static void expect_totals(long each)
{
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_long_g(&totals[0], 0) + shmem_long_g(&totals[1], 0), each * npes);
    shmem_barrier_all();
    totals[0] = totals[1] = 0;
}

static void locking(void)
{
    shmemx_forall(2 * CHAIN, add_under_lock, NULL);
    expect_totals(2 * CHAIN);
}

/* The first iteration is never suspended but with the lock, and waits for the second. */
enum { TESTS_FIRST = 1, TESTS_SECOND = 2, LOADS = 4, WAYS_TO_LOCK = 8 };
static long news;

static void poll_under_lock(size_t index, void *way_pointer)
{
    int way = *(int *)way_pointer;
    for (bool is_done = false; !is_done; shmem_clear_lock(&locks[0])) {
        if (way & (index ? TESTS_SECOND : TESTS_FIRST))
            while (shmem_test_lock(&locks[0])) {
            }
        else
            shmem_set_lock(&locks[0]);
        news |= (long)index;
        is_done = way & LOADS ? news : shmem_long_test(&news, SHMEM_CMP_EQ, 1);
    }
}

static void fair_locks(void)
{
    for (int way = 0; way < WAYS_TO_LOCK && me == 0; way++) {
        news = 0;
        shmemx_forall(2, poll_under_lock, &way);
        EXPECT_EQUAL(news, 1);
    }
}

/* Each try changes the word, and changes it back. */
static void hold_semaphore(size_t index, void *inside)
{
    static long users;
    (void)index;
    while (shmem_long_atomic_fetch_add(&users, 1, next_pe))
        shmem_long_atomic_add(&users, -1, next_pe);
    EXPECT_EQUAL(++*(int *)inside, 1);
    shmem_long_test(&totals[0], SHMEM_CMP_EQ, -1);
    --*(int *)inside;
    shmem_long_atomic_add(&users, -1, next_pe);
}

static void semaphore(void)
{
    shmemx_forall(2, hold_semaphore, &(int){0});
}

/* Each iteration waits for the next index on the previous PE, so all must be under way at once. */
static uint64_t flags[CHAIN];

static bool has_come(size_t index, int way)
{
    uint64_t *flag = &flags[index], copy[2];
    switch (way) {
    case 0:
        shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, 1);
        return true;
    case 1:
        return shmem_uint64_test(flag, SHMEM_CMP_EQ, 1);
    case 2:
        return shmem_signal_fetch(flag);
    case 3:
        return shmem_uint64_atomic_compare_swap(flag, 1, 1, me);
    case 4:
        shmem_getmem(copy, flag, sizeof copy, me);
        return copy[0];
    case 5:
        return shmem_uint64_atomic_fetch_add(flag, 0, me);
    default:
        return shmem_uint64_g(flag, me);
    }
}
enum { WAYS = 7, WAYS_OF_SANITIZERS = 4 }; /* the others race in the eyes of TSan */

static void wait_for_later(size_t index, void *way)
{
    while (index < CHAIN - 1 && !has_come(index, *(int *)way)) {
    }
    if (index > 0)
        shmem_uint64_atomic_set(&flags[index - 1], 1, next_pe);
}

static void wait_in_ways(int ways)
{
    for (int way = ways; way-- > 0;) {
        memset(flags, 0, sizeof flags);
        shmem_barrier_all();
        shmemx_forall(CHAIN, wait_for_later, &way);
        shmem_barrier_all();
        for (size_t i = 0; i < CHAIN - 1; i++)
            EXPECT_EQUAL(flags[i], 1);
    }
}

static void waits(void)
{
    wait_in_ways(WAYS_OF_SANITIZERS);
}

static void polls(void)
{
    wait_in_ways(WAYS);
}

/* Where the program runs the loop inline, the first wait comes on the thread's own stack. */
static void wait_late(size_t index, void *calls)
{
    if (index >= FEW && index < FEW + CHAIN)
        wait_for_later(index - FEW, &(int){0});
    ++*(size_t *)calls;
}

static void late_waits(void)
{
    for (size_t count = FEW + CHAIN; count < 100000; count *= 10) {
        size_t calls = 0;
        memset(flags, 0, sizeof flags);
        shmem_barrier_all();
        shmemx_forall(count, wait_late, &calls);
        EXPECT_EQUAL(calls, count);
        shmem_barrier_all();
    }
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { WINDOW = 64 };
#else
enum { WINDOW = 512 };
#endif

static void fill_window(size_t index, void *first)
{
    if (index == *(size_t *)first + WINDOW - 1)
        shmem_long_atomic_set(&news, 1, me);
    else if (index >= *(size_t *)first)
        shmem_long_wait_until(&news, SHMEM_CMP_EQ, 1);
}

/* As many may wait whether the first wait comes inline or on a fiber, and whatever ran before it.
 */
static void window(void)
{
    for (int loop = 0; loop < 4; loop++) {
        size_t first = loop % 2 ? 0 : FEW;
        news = 0;
        shmemx_forall(first + WINDOW, fill_window, &first);
        EXPECT_EQUAL(news, 1);
    }
}

static long last_started;

static void use_own_memory(size_t index, void *unused)
{
    (void)unused;
    static long word;
    shmem_uint64_g(&table[index], next_pe);
    last_started = (long)index;
    shmem_long_p(&word, shmem_long_g(&word, me) + 1, me);
    shmem_long_atomic_fetch_inc(&word, me);
    shmem_long_atomic_inc(&totals[0], next_pe);
    shmem_fence();
    EXPECT_EQUAL(last_started, index);
}

static void no_needless_switch(void)
{
    fill_table();
    shmemx_forall(COUNT, use_own_memory, NULL);
    shmem_barrier_all();
    EXPECT_EQUAL(totals[0], COUNT);
    totals[0] = 0;
}

static void inner(size_t index, void *expected)
{
    EXPECT_EQUAL(shmem_uint64_g(&table[index], next_pe), word_of(next_pe, index));
    EXPECT_EQUAL((*(size_t *)expected)++, index);
}

static void outer(size_t index, void *unused)
{
    (void)unused;
    size_t expected = 0;
    shmemx_forall(index % 5, inner, &expected);
    EXPECT_EQUAL(expected, index % 5);
}

static void nested(void)
{
    fill_table();
    shmemx_forall(FEW, outer, NULL);
}

static void use_own_context(size_t index, void *unused)
{
    (void)unused;
    shmem_ctx_t ctx;
    EXPECT_EQUAL(shmem_ctx_create(index % 20 ? 0 : SHMEM_CTX_PRIVATE, &ctx), 0);
    EXPECT_EQUAL(shmem_ctx_uint64_g(ctx, &table[index], next_pe), word_of(next_pe, index));
    shmem_ctx_long_atomic_inc(ctx, &totals[0], 0);
    shmem_ctx_destroy(ctx);
}

static void contexts(void)
{
    fill_table();
    shmemx_forall(CHAIN, use_own_context, NULL);
    expect_totals(CHAIN);
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    chase_on(SHMEM_CTX_DEFAULT, FEW);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

static void *chase_in_thread(void *has_context)
{
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    if (has_context)
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    chase_on(ctx, COUNT);
    if (has_context)
        shmem_ctx_destroy(ctx);
    return NULL;
}

static void *lock_in_thread(void *unused)
{
    shmemx_forall(CHAIN / 2, add_under_lock, NULL);
    return unused;
}

static void in_threads(void *(*work)(void *))
{
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQUAL(pthread_create(&started[i], NULL, work, i ? NULL : started), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], NULL);
}

/* The second set of threads takes over the first's stacks. */
static void threads(void)
{
    fill_table();
    in_threads(chase_in_thread);
    in_threads(chase_in_thread);
}

static void threads_locking(void)
{
    in_threads(lock_in_thread);
    expect_totals(THREADS * (CHAIN / 2));
}

static void read_one(size_t index, void *sum)
{
    uint64_t word = shmem_uint64_g(&table[index % WORDS], next_pe);
    *(uint64_t *)sum += word - word_of(next_pe, index % WORDS) + 1;
}

static void read_many(size_t count)
{
    uint64_t sum = 0;
    fill_table();
    shmemx_forall(count, read_one, &sum);
    EXPECT_EQUAL(sum, count);
}

static void gather(void)
{
    read_many(me == 0 ? 51200 : 0);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void long_loop(void)
{
    const char *count = getenv("ITERATIONS");
    read_many(100000);
    long before = peak_kib();
    read_many(count ? strtoul(count, NULL, 10) : 2000000);
    EXPECT(peak_kib() - before < 8 << 10);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(polls),           SCENARIO(chase),      SCENARIO(shapes),
        SCENARIO(order),           SCENARIO(pressure),   SCENARIO(locking),
        SCENARIO(waits),           SCENARIO(late_waits), SCENARIO(no_needless_switch),
        SCENARIO(nested),          SCENARIO(contexts),   SCENARIO(threads),
        SCENARIO(threads_locking), SCENARIO(gather),     SCENARIO(long_loop),
        SCENARIO(fair_locks),      SCENARIO(semaphore),  SCENARIO(window)};
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
