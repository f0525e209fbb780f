/* Memory that proves dense gets huge pages, in every PE's mapping, and looking for it is cheap. */
#include "memory.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define CHUNK (2 * MIB)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

static char large_global[32 * MIB];
static atomic_long questions;

/* Stands in for the C library's, to count the library's questions. */
int mincore(void *start, size_t size, unsigned char *pages)
{
    questions++;
    return (int)syscall(SYS_mincore, start, size, pages);
}

static size_t mapped_as_huge(void)
{
    return proc_bytes("/proc/self/smaps_rollup", "ShmemPmdMapped:");
}

static size_t page_tables(void)
{
    return proc_bytes("/proc/self/status", "VmPTE:");
}

static long read_pages(const volatile char *start, size_t size)
{
    long sum = 0;
    for (size_t offset = 0; offset < size; offset += PAGE)
        sum += start[offset];
    return sum;
}

/* Whether every PE's whole chunks, all filled with ones, are mapped here as huge pages. */
static bool all_are_huge(char *start, size_t size)
{
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        EXPECT_EQUAL(read_pages(shmem_ptr(start, pe), size), size / PAGE);
    return mapped_as_huge() >= (size_t)shmem_n_pes() * (size - CHUNK);
}

/* All PEs have page tables for all of it before it turns dense, and must lose them. */
static void expect_huge_everywhere(char *start, size_t size, int filled_pe)
{
    size_t before = page_tables();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        for (size_t offset = 0; offset < size; offset += CHUNK)
            shmem_char_p(start + offset, 1, pe);
    }
    size_t for_small_pages = (size_t)shmem_n_pes() * size / CHUNK * PAGE;
    shmem_barrier_all();
    memset(shmem_ptr(start, filled_pe), 1, size);
    shmem_barrier_all();
    AWAIT(all_are_huge(start, size));
    /* The kernel may keep a table at hand for each huge page on other processors. */
#if defined __x86_64__ || defined __aarch64__
    if (size >= 128 * MIB)
        EXPECT(page_tables() <= before + for_small_pages / 10);
#endif
    shmem_barrier_all();
}

static void table(char **arguments)
{
    size_t size = number(arguments[0]) * MIB;
    expect_huge_everywhere(shmem_calloc(size, 1), size, shmem_my_pe());
}

static void filled_by_neighbour(char **arguments)
{
    (void)arguments;
    expect_huge_everywhere(shmem_malloc(32 * MIB), 32 * MIB, next_pe());
}

static void global(char **arguments)
{
    (void)arguments;
    expect_huge_everywhere(large_global, sizeof large_global, shmem_my_pe());
}

/* The block ends in the seventh page of 16 MiB. The first is split among the heap's extents. */
static void larger_pages(char **arguments)
{
    (void)arguments;
    size_t size = 98 * MIB;
    char *block = shmem_malloc(size);
    EXPECT_EQUAL(((char *)shmem_ptr(block, next_pe()) - block) % (16 * (long)MIB), 0);
    memset(block, 1, size);
    AWAIT(read_pages(block, size) && mapped_as_huge() >= 80 * MIB);
    EXPECT_EQUAL(mapped_as_huge(), 80 * MIB);
}

/* Between nodes, the put pins the first 2 MiB of a fixed heap. */
static void larger_page_with_a_pinned_part(char **arguments)
{
    (void)arguments;
    size_t size = 64 * MIB;
    char *block = shmem_malloc(size);
    shmem_char_p(block, 1, next_pe());
    shmem_barrier_all();
    for (size_t filled = 32 * MIB; filled <= size; filled += 16 * MIB) {
        memset(block, 1, filled);
        AWAIT(read_pages(block, filled) && mapped_as_huge() >= filled - 16 * MIB);
        EXPECT_EQUAL(mapped_as_huge(), filled - 16 * MIB);
    }
}

static void small_blocks(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 128; i++)
        memset(shmem_malloc(MIB / 16), 1, MIB / 16);
    AWAIT(mapped_as_huge() >= 8 * MIB);
}

/* Pages are replaced under the updates. */
static void updates_survive(char **arguments)
{
    (void)arguments;
    enum { WORDS = 32 * MIB / sizeof(long), STEP = 1000003 };
    long *words = shmem_calloc(WORDS, sizeof *words);
    static long updates, sum;
    for (size_t i = 0; mapped_as_huge() < 56 * MIB;) {
        for (int batch = 0; batch < 20000; batch++, i += STEP, updates++)
            shmem_long_atomic_inc(&words[i % WORDS], batch % 2);
    }
    shmem_barrier_all();
    for (size_t i = 0; i < WORDS; i++)
        sum += words[i];
    shmem_barrier_all();
    EXPECT_EQUAL(sum + shmem_long_g(&sum, next_pe()), updates + shmem_long_g(&updates, next_pe()));
}

/* Runs that stop short, and chunks that are half full, in a block that is otherwise untouched. */
static void guesses_are_bounded(char **arguments)
{
    (void)arguments;
    enum { RUNS = 8, RUN = 6 * MIB, APART = 96 * MIB, HALVES = 8 * MIB };
    char *halves = shmem_align(CHUNK, HALVES), *block = shmem_align(CHUNK, GIB);
    for (size_t offset = 0; offset < HALVES; offset += 2 * PAGE)
        halves[offset] = 1;
    for (size_t run = 0; run < RUNS; run++) {
        memset(block + run * APART, 1, RUN);
        AWAIT(mapped_as_huge() >= (run + 1) * RUN);
    }
    size_t touched = (size_t)RUNS * RUN;
    EXPECT(committed(block, GIB) <= touched + touched / 4 + 32 * MIB);
    EXPECT_EQUAL(committed(halves, HALVES), HALVES / 2);
}

/* Lets the monitor finish what it is following. */
static void await_idle_looks(void)
{
    long before = questions;
    AWAIT(questions > before + 1500);
}

static void marks_are_no_fill(char **arguments)
{
    (void)arguments;
    char *block = shmem_align(CHUNK, GIB);
    for (size_t offset = 0; offset < GIB; offset += MIB)
        block[offset] = 1;
    for (size_t filled = CHUNK; filled <= 8 * MIB; filled += CHUNK) {
        memset(block + filled - CHUNK, 1, CHUNK);
        AWAIT(mapped_as_huge() >= filled);
    }
    await_idle_looks();
    EXPECT(committed(block, GIB) <= GIB / MIB * PAGE + 10 * MIB + 32 * MIB);
}

/* Each run begins among the guesses for an earlier one, or just after them. */
static void later_runs_prove_nothing(char **arguments)
{
    (void)arguments;
    enum { RUNS = 32, RUN = 6 * MIB, APART = 16 * MIB };
    char *block = shmem_align(CHUNK, GIB);
    for (size_t run = 0; run < RUNS; run++)
        memset(block + run * APART, 1, RUN);
    await_idle_looks();
    size_t touched = (size_t)RUNS * RUN;
    EXPECT(committed(block, GIB) <= touched + touched / 4 + 32 * MIB);
}

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

static void reallocation_stays_huge(char **arguments)
{
    (void)arguments;
    size_t size = 32 * MIB;
    char *old = shmem_malloc(size);
    EXPECT(shmem_malloc(3 * MIB));
    memset(old, 1, size);
    AWAIT(mapped_as_huge() >= size);
    long before = faults();
    char *moved = shmem_realloc(old, 2 * size);
    EXPECT((size_t)(faults() - before) * PAGE < size / 4);
    EXPECT(moved != old && all_bytes_are(moved, size, 1));
}

static void loop_keeps_pages_until_it_ends(char **arguments)
{
    (void)arguments;
    size_t size = 40 * MIB;
    char *block = shmem_malloc(size);
    for (bool was_kept = false; !was_kept;) {
        memset(block, 1, size);
        AWAIT(mapped_as_huge() >= size);
        shmem_free(block);
        block = shmem_calloc(size, 1);
        was_kept = committed(block, size) == size;
    }
    EXPECT(all_bytes_are(block, size, 0));
    shmem_free(block);
    AWAIT(committed(block, size) == 0);
}

/* However large the block, the monitor soon asks a bounded number of questions a second. */
static void idle_looking_is_bounded(char **arguments)
{
    (void)arguments;
    EXPECT(shmem_malloc(4 * GIB));
    usleep(600000);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    long before = questions;
    AWAIT(questions > before + 600);
    long asked = questions - before;
    clock_gettime(CLOCK_MONOTONIC, &end);
    double seconds =
        (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
    EXPECT((double)asked < 600 + 2000 * seconds);
}

static bool has_flag(const char *address, const char *flag)
{
    FILE *file = fopen("/proc/self/smaps", "r");
    char line[4352], *rest;
    bool is_within = false, found = false;
    while (fgets(line, sizeof line, file)) {
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            is_within =
                start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
        else if (is_within && strncmp(line, "VmFlags:", 8) == 0)
            found = strstr(line, flag);
    }
    fclose(file);
    return found;
}

static bool is_advised(const char *address)
{
    return has_flag(address, " hg");
}

static void stays_small(char **arguments)
{
    (void)arguments;
    memset(shmem_ptr(shmem_malloc(8 * MIB), next_pe()), 1, 8 * MIB);
    memset(large_global, 1, sizeof large_global);
    shmem_barrier_all();
    EXPECT_EQUAL(mapped_as_huge(), 0);
    EXPECT_EQUAL(questions, 0);
    /* What keeps them small where any first touch would bring a huge page. */
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0)
        EXPECT(has_flag(large_global, " nh") && has_flag(heap_info().base, " nh"));
}

/* For a kernel with no MADV_COLLAPSE. */
static void only_dense_chunks_are_advised(char **arguments)
{
    (void)arguments;
    char *block = shmem_malloc(256 * MIB);
    block[128 * MIB] = 1;
    memset(block, 1, CHUNK);
    AWAIT(is_advised(block));
    EXPECT(!is_advised(block + 128 * MIB));
    shmem_free(block);
    EXPECT(!is_advised(block));
}

static void limit(char **arguments)
{
    (void)arguments;
    if (shmem_my_pe() == 0)
        printf("%zu\n", heap_info().limit / MIB);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"table", table},
        {"filled_by_neighbour", filled_by_neighbour},
        {"global", global},
        {"larger_pages", larger_pages},
        {"larger_page_with_a_pinned_part", larger_page_with_a_pinned_part},
        {"small_blocks", small_blocks},
        {"updates_survive", updates_survive},
        {"guesses_are_bounded", guesses_are_bounded},
        {"marks_are_no_fill", marks_are_no_fill},
        {"later_runs_prove_nothing", later_runs_prove_nothing},
        {"reallocation_stays_huge", reallocation_stays_huge},
        {"loop_keeps_pages_until_it_ends", loop_keeps_pages_until_it_ends},
        {"idle_looking_is_bounded", idle_looking_is_bounded},
        {"stays_small", stays_small},
        {"only_dense_chunks_are_advised", only_dense_chunks_are_advised},
        {"limit", limit},
        {NULL, NULL},
    };
    shmem_init();
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
