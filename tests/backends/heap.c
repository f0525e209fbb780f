/* heap BACKEND: the heap is on that back end, and grows, shrinks and is reused under traffic. */
#include "expect.h"
#include "smaps.h"

#include <shmemx.h>
#include <sys/wait.h>

#define MIB ((size_t)1 << 20)
#define SMALL (3 * MIB)
#define LARGE (40 * MIB)
#define SPAN 4096 /* words in a transfer */

static int me, left, right;
static long global;

static shmemx_heap_info_t heap_info(void)
{
    shmemx_heap_info_t info;
    shmemx_heap_info(&info);
    return info;
}

static void expect_backend(const char *backend, const void *address)
{
    EXPECT(strcmp(heap_info().backend, backend) == 0);
    struct smaps mapping = smaps_of(address, 1);
    const char *name = "/memfd:symheap";
    if (strcmp(backend, "posix") == 0)
        name = "/shm/symheap-";
    else if (strcmp(backend, "sysv") == 0)
        name = "/SYSV";
    else if (strcmp(backend, "file") == 0)
        name = " (deleted)";
    if (strcmp(backend, "xpmem") == 0)
        EXPECT(strcmp(mapping.permissions, "rw-p") == 0);
    else
        EXPECT(strcmp(mapping.permissions, "rw-s") == 0 && strstr(mapping.name, name));
    if (strcmp(backend, "file") == 0)
        EXPECT(!strstr(mapping.name, "/memfd:") && !strstr(mapping.name, "/SYSV"));
}

/* Puts, gets and adds around `middle`. Each call uses other values, so stale pages would show. */
static void exchange_around(char *middle)
{
    static long round;
    round++;
    long *words = (long *)middle - SPAN / 2, copy[SPAN];
    for (long i = 0; i < SPAN; i++)
        copy[i] = round * 1000000 + me * SPAN + i;
    shmem_long_put(words, copy, SPAN, right);
    shmem_barrier_all();
    for (long i = 0; i < SPAN; i++)
        EXPECT_EQUAL(words[i]++, round * 1000000 + left * SPAN + i);
    shmem_barrier_all();
    shmem_long_atomic_inc(&words[SPAN / 2], right);
    shmem_quiet();
    shmem_long_get(copy, words, SPAN, right);
    for (long i = 0; i < SPAN; i++)
        EXPECT_EQUAL(copy[i], round * 1000000 + me * SPAN + i + 1 + (i == SPAN / 2));
    shmem_barrier_all();
}

static size_t memory_under(const char *block, size_t size)
{
    struct smaps mapping = smaps_of(block, size);
    return mapping.resident + mapping.pooled;
}

static void free_and_reuse(char *block, bool pinned)
{
    memset(block, 0xff, LARGE);
    /* A chunk is unmapped while it turns huge. */
    EXPECT(memory_under(block, LARGE) >= LARGE / 2);
    shmem_free(block);
    EXPECT_EQUAL(memory_under(block, LARGE) >= LARGE / 2, pinned);
    EXPECT(shmem_calloc(1, LARGE) == block);
    for (size_t i = 0; i < LARGE; i += 4096)
        EXPECT_EQUAL(block[i], 0);
    EXPECT_EQUAL(shmem_char_g(block + LARGE / 2, right), 0);
    shmem_barrier_all();
    exchange_around(block + LARGE / 2);
}

/* While the child lives, private pages are copied on write, which a neighbour must not miss. */
static void survives_a_fork(char *in_heap)
{
    shmem_long_p(&global, me + 1, right);
    shmem_barrier_all();
    int gate[2], status;
    EXPECT(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        _exit(read(gate[0], &status, 1) != 0 || global++ != left + 1);
    }
    exchange_around(in_heap);
    shmem_long_atomic_add(&global, 100, right);
    shmem_barrier_all();
    close(gate[1]);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_EQUAL(global, left + 101);
}

static void expect_neighbours_mapped(const void *address)
{
    for (int i = 0; i < shmem_team_n_pes(SHMEM_TEAM_SHARED); i++)
        EXPECT(shmem_ptr(address, shmem_team_translate_pe(SHMEM_TEAM_SHARED, i, SHMEM_TEAM_WORLD)));
    if (!getenv("SYMHEAP_PES_PER_NODE"))
        EXPECT_EQUAL(shmem_team_n_pes(SHMEM_TEAM_SHARED), shmem_n_pes());
}

int main(int argc, char **argv)
{
    shmem_init();
    EXPECT(argc >= 2);
    me = shmem_my_pe();
    right = (me + 1) % shmem_n_pes();
    left = (me + shmem_n_pes() - 1) % shmem_n_pes();

    char *small = shmem_malloc(SMALL);
    EXPECT(small);
    expect_backend(argv[1], small);
    exchange_around(small + MIB);

    char *first_end = (char *)heap_info().base + heap_info().size;
    char *large = shmem_malloc(LARGE);
    EXPECT(large && large + SPAN * sizeof(long) < first_end && first_end < large + LARGE / 2);
    expect_backend(argv[1], large + LARGE - 1);
    exchange_around(first_end);
    exchange_around(large + LARGE - SPAN * sizeof(long));
    expect_neighbours_mapped(large + LARGE - 1);
    expect_neighbours_mapped(&global);

    free_and_reuse(large, strcmp(argv[1], "verbs") == 0);
    survives_a_fork(first_end);
    exchange_around(first_end);
    shmem_finalize();
    return 0;
}
