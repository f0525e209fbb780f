/* Starting, asking about the job, and the symmetric heap. */
#include "suite.h"

static int is_initialized(void)
{
    int initialized = -1;
    shmem_query_initialized(&initialized);
    return initialized != 0;
}

static void query_library(void)
{
    int major = 0, minor = 0;
    char name[SHMEM_MAX_NAME_LEN];
    memset(name, 'x', sizeof name);
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    EXPECT(major == 1 && minor == 6);
    EXPECT(major == SHMEM_MAJOR_VERSION && minor == SHMEM_MINOR_VERSION);
    EXPECT(strcmp(name, SHMEM_VENDOR_STRING) == 0);
}

/* The numbers 0 to npes - 1 must each be taken exactly once. */
static void query_pes(void)
{
    static int arrivals;
    EXPECT(me >= 0 && me < npes);
    shmem_int_atomic_inc(&arrivals, right);
    shmem_barrier_all();
    EXPECT_EQUAL(arrivals, 1);
    for (int pe = -1; pe <= npes; pe++)
        EXPECT_EQUAL(shmem_pe_accessible(pe), pe >= 0 && pe < npes);
}

static void query_addresses(void *object, void *unused)
{
    int *words = (int *)object, local = 0;
    (void)unused;
    words[0] = me;
    words[1] = -1;
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_addr_accessible(words, right), 1);
    EXPECT_EQUAL(shmem_addr_accessible(&local, right), 0);
    EXPECT(shmem_ptr(words, me) == words);
    EXPECT(shmem_team_ptr(SHMEM_TEAM_INVALID, words, 0) == NULL);

    int *theirs = (int *)shmem_ptr(words, right);
    EXPECT(shmem_team_ptr(SHMEM_TEAM_WORLD, words, right) == theirs);
    if (theirs != NULL) {
        EXPECT_EQUAL(theirs[0], right);
        theirs[1] = me;
    } else {
        shmem_int_p(&words[1], me, right);
    }
    shmem_barrier_all();
    EXPECT_EQUAL(words[1], left);
}

/* Writes both ends of the neighbour's block straight after the allocation, as its barrier allows.
 */
static void *usable(void *block, size_t size)
{
    char *bytes = (char *)block;
    EXPECT(block != NULL);
    shmem_char_p(bytes, 'a', right);
    shmem_char_p(bytes + size - 1, 'z', right);
    shmem_barrier_all();
    EXPECT(bytes[0] == 'a' && bytes[size - 1] == 'z');
    return block;
}

static void allocate(void)
{
    long hints = SHMEM_MALLOC_ATOMICS_REMOTE | SHMEM_MALLOC_SIGNAL_REMOTE;
    void *blocks[] = {NULL, NULL, NULL, NULL};
    blocks[0] = usable(shmem_malloc(3), 3);
    blocks[1] = usable(shmem_malloc_with_hints(100, hints), 100);
    blocks[2] = usable(shmem_malloc_with_hints(100, 0), 100);
    blocks[3] = usable(shmem_align(1 << 16, 100), 100);
    EXPECT_EQUAL((uintptr_t)blocks[3] % (1 << 16), 0);
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        EXPECT_EQUAL((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
        for (size_t j = 0; j < i; j++)
            EXPECT(blocks[i] != blocks[j]);
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        shmem_free(blocks[i]);
}

/* The block is likely to be one just dirtied, and the neighbour's put must not be wiped. */
static void allocate_zeroed(void)
{
    enum { COUNT = 3000 };
    int *dirty = (int *)shmem_malloc(COUNT * sizeof *dirty);
    EXPECT(dirty != NULL);
    memset(dirty, 0xff, COUNT * sizeof *dirty);
    shmem_free(dirty);
    int *clean = (int *)shmem_calloc(COUNT, sizeof *clean);
    EXPECT(clean != NULL);
    shmem_int_p(&clean[COUNT - 1], 7, right);
    shmem_barrier_all();
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQUAL(clean[i], i == COUNT - 1 ? 7 : 0);
    shmem_free(clean);
}

/* A put still in flight when the block moves must move with it. */
static void reallocate(void)
{
    int *block = (int *)shmem_realloc(NULL, 2 * sizeof *block);
    void *obstacle = shmem_malloc(1);
    EXPECT(block != NULL && obstacle != NULL);
    block[0] = me;
    shmem_int_p(&block[1], me, right);
    block = (int *)shmem_realloc(block, 1 << 20);
    EXPECT(block != NULL && block[0] == me && block[1] == left);
    block = (int *)shmem_realloc(block, sizeof *block);
    EXPECT(block != NULL);
    EXPECT_EQUAL(shmem_int_g(block, right), right);
    EXPECT(shmem_realloc(block, 0) == NULL);
    shmem_free(obstacle);
}

/* These imply no barrier, so one PE may make them alone. */
static void allocate_nothing(void)
{
    if (me != 0)
        return;
    EXPECT(shmem_malloc(0) == NULL);
    EXPECT(shmem_calloc(0, 8) == NULL);
    EXPECT(shmem_calloc(8, 0) == NULL);
    EXPECT(shmem_align(64, 0) == NULL);
    EXPECT(shmem_malloc_with_hints(0, 0) == NULL);
    shmem_free(NULL);
}

/* The inner finalize is only a barrier. */
static void initialize_again(void)
{
    int *word = (int *)shmem_calloc(1, sizeof *word);
    EXPECT(word != NULL);
    shmem_init();
    shmem_int_p(word, me + 1, right);
    shmem_finalize();
    EXPECT(is_initialized());
    EXPECT_EQUAL(*word, left + 1);
    shmem_free(word);
}

int main(void)
{
    static int global[2];
    int provided = -1, queried = -2;
    EXPECT(!is_initialized());
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided), 0);
    EXPECT(is_initialized());
    shmem_query_thread(&queried);
    EXPECT(provided >= SHMEM_THREAD_FUNNELED && queried == provided);
    find_neighbours();
    shmem_pcontrol(1);
    query_library();
    query_pes();
    on_heap_and_globals(query_addresses, global, sizeof global);
    allocate();
    allocate_zeroed();
    reallocate();
    allocate_nothing();
    initialize_again();
    shmem_finalize();
    EXPECT(!is_initialized());
    return 0;
}
