/* Memory that the program does not touch is neither committed nor copied. */
#include "memory.h"

#include <sys/resource.h>

#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
#define STRIDE (4 * MIB)

/* The library's own, and what a shift by less than a page adds. */
#define SLACK (256 << 10)

static int seeks;

/* Stands in for the C library's. */
off_t lseek(int fd, off_t offset, int whence)
{
    seeks += whence == SEEK_DATA;
    return syscall(SYS_lseek, fd, offset, whence);
}

/* A store to a fresh page is one fault, so these also count the pages that a call writes. */
static size_t faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (size_t)(usage.ru_minflt + usage.ru_majflt);
}

/* Touches the first MiB, and has a neighbour touch a page in each stride. Returns the bytes. */
static size_t touch_sparsely(char *block, size_t size)
{
    memset(block, 1, MIB);
    for (size_t offset = STRIDE; offset < size; offset += STRIDE)
        shmem_char_p(block + offset, (char)(offset / STRIDE | 1), next_pe());
    shmem_barrier_all();
    return MIB + size / STRIDE * PAGE;
}

/* Reads, and so commits, all of it. */
static void expect_sparse_contents(const char *block, size_t size)
{
    EXPECT(all_bytes_are(block, MIB, 1) && all_bytes_are(block + MIB, STRIDE - MIB, 0));
    for (size_t offset = STRIDE; offset < size; offset += STRIDE) {
        EXPECT_EQUAL(block[offset], (char)(offset / STRIDE | 1));
        EXPECT(all_bytes_are(block + offset + 1, STRIDE - 1, 0));
    }
}

static size_t committed_heap(void)
{
    return committed(heap_info().base, heap_info().size);
}

static void block(char **arguments)
{
    size_t size = number(arguments[0]) * MIB;
    char *blocks[] = {shmem_malloc(size), shmem_calloc(size, 1), shmem_align(2 * MIB, size)};
    EXPECT_EQUAL(committed_heap(), 0);
    shmem_barrier_all();
    size_t touched = 0;
    for (size_t i = 0; i < 3; i++)
        touched += touch_sparsely(blocks[i], size);
    /* A first MiB that straddles pages makes its chunk more than half full. */
    EXPECT(committed_heap() <= touched + 3 * MIB + SLACK);
}

static void small_callocs(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 4000; i++)
        EXPECT(shmem_calloc(5000, 1));
    EXPECT_EQUAL(committed_heap(), 0);
}

/* The freed block is too small to go back to the system. */
static void calloc_after_free(char **arguments)
{
    (void)arguments;
    size_t size = 24 * MIB;
    char *first = shmem_malloc(size);
    size_t touched = touch_sparsely(first, size);
    shmem_free(first);
    EXPECT(shmem_calloc(size, 1) == first);
    EXPECT(committed_heap() <= touched + SLACK);
    EXPECT(all_bytes_are(first, size, 0));
}

/* The block lies after one of `before` bytes, which is freed: so it moves down if that is room
 * enough, onto stale bytes and perhaps onto itself, and otherwise up. */
static void reallocation(char **arguments)
{
    size_t size = number(arguments[0]) * MIB, before = number(arguments[1]);
    bool counts = !arguments[2];
    char *stale = shmem_malloc(before), *old = shmem_calloc(size, 1), *after = shmem_malloc(1);
    size_t touched = touch_sparsely(old, size) + before;
    memset(stale, 0xee, before);
    *after = 7;
    shmem_free(stale);

    size_t faults_before = faults();
    char *moved = shmem_realloc(old, size + PAGE);
    size_t written = (faults() - faults_before) * PAGE;
    EXPECT(moved != old && (moved < old) == (before >= PAGE) && *after == 7);
    if (counts) {
        EXPECT(written <= 3 * touched + SLACK);
        EXPECT(committed_heap() <= 3 * touched + 4 * MIB);
    }
    if (size <= 64 * MIB)
        expect_sparse_contents(moved, size);
    else
        EXPECT_EQUAL(moved[size - STRIDE], (char)((size / STRIDE - 1) | 1));
}

/* On tmpfs a seek for data walks every reserved page that follows, so one for each run of pages
 * would take quadratic time. */
static void reserved_pages_are_not_walked(char **arguments)
{
    reallocation(arguments);
    EXPECT_EQUAL(seeks, 0);
}

/* Each round touches other pages, which must not add up. */
static void loop(char **arguments)
{
    size_t size = number(arguments[0]) * MIB, faults_before = faults();
    enum { ROUNDS = 100, PAGES = 16 };
    for (size_t round = 0; round < ROUNDS; round++) {
        char *block = round % 2 ? shmem_calloc(size, 1) : shmem_malloc(size);
        if (round % 2)
            EXPECT_EQUAL(block[(round - 1) * PAGE], 0);
        for (size_t i = 0; i < PAGES; i++)
            block[i * (size / PAGES) + round * PAGE] = 1;
        shmem_free(block);
    }
    EXPECT(faults() - faults_before <= (size_t)2 * ROUNDS * PAGES);
    AWAIT(committed_heap() <= SLACK);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"block", block},
        {"small_callocs", small_callocs},
        {"calloc_after_free", calloc_after_free},
        {"reallocation", reallocation},
        {"reserved_pages_are_not_walked", reserved_pages_are_not_walked},
        {"loop", loop},
        {NULL, NULL},
    };
    shmem_init();
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
