/* The allocation routines, and the heap's growth. */
#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

struct slot {
    char *block;
    size_t size;
    int fill;
};

static void renew(struct slot *slot, unsigned *seed)
{
    size_t size = 1 + (size_t)rand_r(seed) % (rand_r(seed) % 8 ? 5000 : 6 * MIB);
    size_t alignment = sizeof(void *) << rand_r(seed) % 20;
    int action = rand_r(seed) % 4;
    if (action == 0 && slot->block) {
        slot->block = shmem_realloc(slot->block, size);
        EXPECT(all_bytes_are(slot->block, size < slot->size ? size : slot->size, slot->fill));
    } else if (action == 1) {
        shmem_free(slot->block);
        slot->block = shmem_calloc(size, 1);
        EXPECT(all_bytes_are(slot->block, size, 0));
    } else {
        shmem_free(slot->block);
        slot->block = action == 2 ? shmem_align(alignment, size) : shmem_malloc(size);
        EXPECT(action != 2 || (uintptr_t)slot->block % alignment == 0);
    }
    slot->size = size;
}

/* The previous PE writes each block's last byte, with no barrier but the allocation's. */
static void random_calls(char **arguments)
{
    enum { SLOTS = 40 };
    struct slot slots[SLOTS] = {0};
    unsigned seed = 1;
    for (size_t step = 0; step < number(arguments[0]); step++) {
        struct slot *slot = &slots[rand_r(&seed) % SLOTS];
        shmem_barrier_all();
        EXPECT(!slot->block || all_bytes_are(slot->block, slot->size, slot->fill));
        renew(slot, &seed);
        expect_same_everywhere(slot->block);
        slot->fill = 1 + (int)(step % 100);
        memset(slot->block, slot->fill, slot->size - 1);
        shmem_char_p(slot->block + slot->size - 1, (char)slot->fill, next_pe());
    }
    for (int i = 0; i < SLOTS; i++)
        shmem_free(slots[i].block);
    EXPECT_EQUAL(heap_info().used, 0);
}

static void grows_in_place(char **arguments)
{
    (void)arguments;
    shmemx_heap_info_t before = heap_info();
    EXPECT(before.size <= 16 * MIB && before.used == 0);
    long *first = shmem_malloc(sizeof *first);
    *first = 42;
    for (int growths = 0; growths < 3;) { /* each new extent is used at once */
        size_t size = heap_info().size;
        long *block = shmem_malloc(MIB);
        shmem_long_p(block + MIB / sizeof(long) - 1, 9, next_pe());
        shmem_barrier_all();
        EXPECT_EQUAL(block[MIB / sizeof(long) - 1], 9);
        growths += heap_info().size > size;
    }
    char *large = shmem_calloc(3 * GIB / 2, 1);
    expect_usable(large, 3 * GIB / 2);
    shmemx_heap_info_t after = heap_info();
    EXPECT(after.base == before.base && after.limit == before.limit);
    EXPECT(after.used > 3 * GIB / 2 && after.used <= after.size && after.size <= after.limit);
    EXPECT_EQUAL(shmem_long_g(first, next_pe()), 42);
}

static void transfers_span_extents(char **arguments)
{
    (void)arguments;
    size_t size = 0;
    unsigned char *block = NULL;
    for (int i = 0; i < 3; i++) {
        size = heap_info().size + MIB;
        unsigned char *longer = shmem_realloc(block, size);
        EXPECT(longer && (!block || longer == block));
        block = longer;
    }
    unsigned char *sent = malloc(size), *fetched = malloc(size);
    for (size_t i = 0; i < size; i++)
        sent[i] = (unsigned char)(i % 251);
    shmem_putmem(block + 1, sent + 1, size - 1, next_pe());
    shmem_barrier_all();
    EXPECT(memcmp(block + 1, sent + 1, size - 1) == 0);
    shmem_getmem(fetched, block + 1, size - 1, next_pe());
    EXPECT(memcmp(fetched, sent + 1, size - 1) == 0);
    free(sent);
    free(fetched);
}

static atomic_bool stop_adding;

static void *add_until_stopped(void *counter)
{
    long added = 0;
    do
        EXPECT_EQUAL(shmem_long_atomic_fetch_inc(counter, next_pe()), added++);
    while (!stop_adding);
    return NULL;
}

static void grows_under_traffic(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, add_until_stopped, shmem_calloc(1, sizeof(long))),
                 0);
    for (int i = 0; i < 4; i++) {
        size_t size = heap_info().size;
        expect_usable(shmem_malloc(size), size);
    }
    stop_adding = true;
    pthread_join(thread, NULL);
}

static void one_block_fills_it(char **arguments)
{
    size_t size = number(arguments[0]);
    for (int i = 0; i < 2; i++) {
        void *block = shmem_calloc(size, 1);
        expect_usable(block, size);
        shmem_free(block);
    }
    EXPECT_EQUAL(heap_info().size, heap_info().limit);
}

static void expect_refusal_and_recovery(size_t size)
{
    long *kept = shmem_malloc(sizeof *kept);
    *kept = 11;
    shmemx_heap_info_t before = heap_info();
    EXPECT(!shmem_malloc(size));
    EXPECT_EQUAL(heap_info().used, before.used);
    EXPECT_EQUAL(heap_info().size, before.size);
    expect_usable(shmem_malloc(MIB), MIB);
    EXPECT_EQUAL(*kept, 11);
}

static void too_large(char **arguments)
{
    expect_refusal_and_recovery(arguments[0] ? number(arguments[0]) * MIB : heap_info().limit);
}

static void absurd_requests(char **arguments)
{
    (void)arguments;
    long *kept = shmem_malloc(sizeof *kept);
    *kept = 11;
    EXPECT(!shmem_malloc(SIZE_MAX));
    EXPECT(!shmem_align((size_t)1 << 63, 8));
    EXPECT(!shmem_realloc(kept, SIZE_MAX - 8));
    EXPECT_EQUAL(shmem_long_g(kept, next_pe()), 11);
    shmem_free(kept);
}

/* Returns the limit as it was. */
static struct rlimit limit_last_pe(int resource, rlim_t limit)
{
    struct rlimit before;
    EXPECT_EQUAL(getrlimit(resource, &before), 0);
    if (shmem_my_pe() == shmem_n_pes() - 1)
        EXPECT_EQUAL(setrlimit(resource, &(struct rlimit){limit, before.rlim_max}), 0);
    return before;
}

static void one_pe_cannot_create(char **arguments)
{
    (void)arguments;
    struct rlimit before = limit_last_pe(RLIMIT_FSIZE, MIB);
    expect_refusal_and_recovery(64 * MIB);
    EXPECT_EQUAL(setrlimit(RLIMIT_FSIZE, &before), 0);
    expect_usable(shmem_malloc(64 * MIB), 64 * MIB);
}

/* The last PE's one free descriptor holds the new extent, and none is left to ask with. */
static void one_pe_cannot_map(char **arguments)
{
    struct rlimit before = limit_last_pe(RLIMIT_NOFILE, 256);
    if (shmem_my_pe() == shmem_n_pes() - 1) {
        int last = -1;
        for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
            last = fd;
        EXPECT_EQUAL(close(last), 0);
    }
    for (size_t rounds = number(arguments[0]); rounds > 1; rounds--)
        EXPECT(!shmem_malloc(64 * MIB));
    expect_refusal_and_recovery(64 * MIB);
    EXPECT_EQUAL(setrlimit(RLIMIT_NOFILE, &before), 0);
    expect_usable(shmem_malloc(64 * MIB), 64 * MIB);
}

static void fills_to_the_limit(char **arguments)
{
    (void)arguments;
    size_t filled = 0;
    for (char *block; (block = shmem_malloc(4 * MIB)); filled += 4 * MIB)
        memset(block, 1, 4 * MIB);
    printf("filled %zu MiB\n", filled / MIB);
}

static void a_million_blocks(char **arguments)
{
    (void)arguments;
    enum { COUNT = 1000000 };
    void **blocks = malloc(COUNT * sizeof *blocks);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT((blocks[i] = shmem_malloc(24)));
    for (size_t i = 0; i < COUNT; i++)
        shmem_free(blocks[i * 7 % COUNT]);
    EXPECT_EQUAL(heap_info().used, 0);
    free(blocks);
}

static void stray_puts_spare_the_books(char **arguments)
{
    (void)arguments;
    char *first = shmem_malloc(100), *second = shmem_malloc(100);
    memset(heap_info().base, 0xff, heap_info().size);
    shmem_free(first);
    shmem_free(second);
    EXPECT(shmem_malloc(heap_info().size) == heap_info().base);
}

static void restarts_fresh(char **arguments)
{
    (void)arguments;
    static long survivor = 3;
    for (long round = 0; round < 3; round++) {
        EXPECT_EQUAL(heap_info().used, 0);
        char *block = shmem_calloc(20, MIB);
        EXPECT(all_bytes_are(block, 20 * MIB, 0));
        expect_usable(block, 20 * MIB);
        EXPECT_EQUAL(shmem_long_atomic_fetch_inc(&survivor, next_pe()), 3 + round);
        shmem_finalize();
        shmem_init();
    }
}

static void misuse(char **arguments)
{
    static long global;
    char *block = shmem_malloc(100);
    if (strcmp(arguments[0], "twice") == 0)
        shmem_free(block);
    if (strcmp(arguments[0], "inside") == 0)
        block += 8;
    if (strcmp(arguments[0], "global") == 0)
        block = (char *)&global;
    if (strcmp(arguments[0], "sizes") == 0)
        shmem_malloc(shmem_my_pe() ? 8 : 100 * MIB);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"random_calls", random_calls},
        {"grows_in_place", grows_in_place},
        {"transfers_span_extents", transfers_span_extents},
        {"grows_under_traffic", grows_under_traffic},
        {"one_block_fills_it", one_block_fills_it},
        {"too_large", too_large},
        {"absurd_requests", absurd_requests},
        {"one_pe_cannot_create", one_pe_cannot_create},
        {"one_pe_cannot_map", one_pe_cannot_map},
        {"fills_to_the_limit", fills_to_the_limit},
        {"a_million_blocks", a_million_blocks},
        {"stray_puts_spare_the_books", stray_puts_spare_the_books},
        {"restarts_fresh", restarts_fresh},
        {"misuse", misuse},
        {NULL, NULL},
    };
    int provided;
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
