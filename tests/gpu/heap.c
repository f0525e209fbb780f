/* The device heap. Scenarios that expect a message print "NULL" on each PE that got it. */
#include "tests/gpu/buffers.h"

#include <sys/wait.h>

enum { MIB = 1 << 20 };

static void *on_device(size_t bytes)
{
    return shmem_malloc_with_hints(bytes, SHMEMX_MALLOC_DEVICE | SHMEM_MALLOC_SIGNAL_REMOTE);
}

/* Blocks of many sizes come and go, and each keeps what the neighbour put at its two ends. */
static void blocks(void)
{
    enum { BLOCKS = 12 };
    long *live[BLOCKS] = {0};
    size_t last[BLOCKS];
    choose_device();
    EXPECT(!on_device(0));
    for (size_t step = 0; step < 60; step++) {
        size_t i = step * step / 3 % BLOCKS;
        if (live[i]) {
            EXPECT_EQUAL(shmem_long_g(live[i], me), i);
            EXPECT_EQUAL(shmem_long_g(live[i] + last[i], me), i);
        }
        shmem_free(live[i]);
        last[i] = ((size_t)1 << (step * 7 % 22)) + step;
        live[i] = on_device((last[i] + 1) * sizeof(long));
        EXPECT(live[i] && (uintptr_t)live[i] % 256 == 0);
        EXPECT(shmem_addr_accessible(live[i] + last[i], next_pe));
        shmem_long_p(live[i], (long)i, next_pe);
        shmem_long_p(live[i] + last[i], (long)i, next_pe);
        shmem_barrier_all();
    }
    for (size_t i = 0; i < BLOCKS; i++)
        shmem_free(live[i]);
}

/* Another node's is NULL. */
static void pointers(void)
{
    enum { BYTES = 1000 };
    static char on_host;
    char *block = allocate(DEVICE_HEAP, BYTES + 8), *theirs = shmem_ptr(block + 8, next_pe);
    EXPECT(shmem_ptr(block, me) == block && !shmem_ptr(block, npes));
    EXPECT(shmem_team_ptr(SHMEM_TEAM_WORLD, block + 8, next_pe) == theirs);
    EXPECT_EQUAL(theirs != NULL, shmem_ptr(&on_host, next_pe) && !getenv("STAND_IN_NO_IPC"));
    unsigned copies_wait = 0;
    DRIVER(cuPointerGetAttributes(1, &(unsigned){SH_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS},
                                  &(void *){&copies_wait}, (uintptr_t)block));
    EXPECT(copies_wait);
    if (theirs)
        fill(theirs, pattern(BYTES, (unsigned)me), BYTES);
    shmem_barrier_all();
    if (shmem_ptr(block, previous_pe()))
        EXPECT(holds(block + 8, pattern(BYTES, (unsigned)previous_pe()), BYTES));
    shmem_free(block);
}

static void host_heap_works(void)
{
    long *block = shmem_malloc(sizeof *block);
    shmem_long_p(block, me, next_pe);
    shmem_barrier_all();
    EXPECT_EQUAL(*block, previous_pe());
    shmem_free(block);
}

static void no_gpu(void)
{
    EXPECT(!on_device(MIB));
    puts("NULL");
    host_heap_works();
}

static void too_large(void)
{
    choose_device();
    EXPECT(!on_device(SIZE_MAX));
    puts("NULL");
    pointers();
}

/* With no context current, it takes device 0 and leaves none current. */
static void default_device(void)
{
    sh_cu_context current;
    long *word = on_device(sizeof *word);
    shmem_long_p(word, 5, next_pe);
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_long_g(word, me), 5);
    DRIVER(cuCtxGetCurrent(&current));
    EXPECT(!current);
}

static void forked_child(void)
{
    int status;
    choose_device();
    pid_t child = fork();
    if (child == 0) {
        shmem_finalize();
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    pointers();
}

static void leave_traffic(void)
{
    char *block = allocate(DEVICE_HEAP, 2 * MIB);
    shmem_putmem_nbi(block, block + MIB, MIB, me);
}

static void no_finalize(void)
{
    leave_traffic();
    exit(0);
}

/* Registered first, so it runs after the driver's own. */
static void finalize_at_exit(void)
{
    atexit(shmem_finalize);
    no_finalize();
}

static void reset(void)
{
    leave_traffic();
    DRIVER(cuDevicePrimaryCtxReset(0));
    shmem_finalize();
    exit(0);
}

static void released_context(void)
{
    int device;
    choose_device();
    DRIVER(cuCtxGetDevice(&device));
    DRIVER(cuDevicePrimaryCtxRelease(device));
    pointers();
}

static void global_exit(void)
{
    long *word = (long *)allocate(DEVICE_HEAP, sizeof *word);
    if (me == 0)
        shmem_global_exit(7);
    for (;;)
        shmem_long_p(word, 1, next_pe);
}

#ifdef STAND_IN
/* Needs a GPU of 100 MiB, of which the last PE's program has taken some. */
static void one_is_full(void)
{
    choose_device();
    char *own = allocate(DEVICE_PRIVATE, me == npes - 1 ? 40 * MIB : 1);
    size_t allocations = stand_in_counts().allocations;
    EXPECT(!on_device(70 * MIB));
    puts("NULL");
    EXPECT(stand_in_counts().allocations <= allocations);
    release(DEVICE_PRIVATE, own);
    shmem_free(allocate(DEVICE_HEAP, 1)); /* leaves a spare extent, which must give way */
    for (int i = 0; i < 3; i++)
        shmem_free(allocate(DEVICE_HEAP, 98 * MIB));
}

static void other_device(void)
{
    sh_cu_context context;
    choose_device();
    DRIVER(cuDevicePrimaryCtxRetain(&context, 0));
    DRIVER(cuCtxSetCurrent(context));
    EXPECT(!on_device(1));
    puts("NULL");
}

static void restart(void)
{
    for (int i = 0; i < 2; i++) {
        default_device();
        shmemx_barrier_all_on_stream(NULL);
        shmem_finalize();
        struct stand_in_counts left = stand_in_counts();
        EXPECT_EQUAL(left.allocations + left.mappings + left.streams + left.events +
                         left.registrations + left.context_references,
                     0);
        shmem_init();
    }
    host_heap_works();
}

/* Within a node no byte passes through the host, and between nodes only through pinned memory. */
static void paths(void)
{
    enum { BYTES = 3 * MIB };
    char *dest = allocate(DEVICE_HEAP, BYTES), *source = allocate(DEVICE_PRIVATE, BYTES);
    bool is_direct = shmem_ptr(dest, next_pe);
    struct stand_in_counts before = stand_in_counts();
    shmem_barrier_all();
    shmem_putmem(dest, source, BYTES, next_pe);
    shmem_getmem(source, dest, BYTES, next_pe);
    shmem_barrier_all();
    struct stand_in_counts after = stand_in_counts();
    EXPECT_EQUAL(after.device_bytes - before.device_bytes, is_direct ? 2 * BYTES : 0);
    EXPECT_EQUAL(after.pinned_bytes - before.pinned_bytes, is_direct ? 0 : 4 * BYTES);
    if (is_direct) {
        EXPECT_EQUAL(after.synchronizations - before.synchronizations, 2);
        /* The end of a batch session must not make quiet inline again. */
        shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
        shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
        for (size_t i = 0; i < 100; i++)
            shmem_putmem_nbi(dest + i, source, 1, next_pe);
        shmem_quiet();
        shmem_quiet();
        EXPECT_EQUAL(stand_in_counts().synchronizations - after.synchronizations, 1);
        shmem_putmem_nbi(dest, source, 1, next_pe);
        shmem_fence();
        shmem_putmem_nbi(dest, source, 1, next_pe);
        shmem_pe_quiet(&next_pe, 1);
        EXPECT_EQUAL(stand_in_counts().synchronizations - after.synchronizations, 3);
        shmem_fcollectmem(SHMEM_TEAM_WORLD, dest, source, 8);
        shmem_broadcastmem(SHMEM_TEAM_WORLD, dest, source, 8, 0);
        shmem_alltoallmem(SHMEM_TEAM_WORLD, dest, source, 8);
        EXPECT_EQUAL(stand_in_counts().pinned_bytes, before.pinned_bytes);
    }
    EXPECT_EQUAL(stand_in_counts().pageable_bytes, before.pageable_bytes);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(default_device), SCENARIO(blocks),
        SCENARIO(pointers),       SCENARIO(no_gpu),
        SCENARIO(too_large),      SCENARIO(forked_child),
        SCENARIO(no_finalize),    SCENARIO(finalize_at_exit),
        SCENARIO(reset),          SCENARIO(released_context),
        SCENARIO(global_exit),
#ifdef STAND_IN
        SCENARIO(one_is_full),    SCENARIO(other_device),
        SCENARIO(restart),        SCENARIO(paths),
#endif
    };
    return RUN_SCENARIOS(scenarios);
}
