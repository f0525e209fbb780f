/* Which pages the heap and the globals really hold. */
#include "memory.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#ifdef LARGE_GLOBAL
static char large_global[LARGE_GLOBAL * MIB];
#else
static char large_global[64];
#endif

enum { COLLAPSE = 25, SKIP = 77 };

static void skip(const char *reason)
{
    puts(reason);
    fflush(stdout);
    shmem_global_exit(SKIP);
}

static void stays_small(char **arguments)
{
    (void)arguments;
    expect_usable(shmem_malloc(4096), 4096);
    EXPECT(proc_bytes("/proc/self/status", "VmHWM:") < 20 * MIB);
}

static void calloc_leaves_fresh_pages(char **arguments)
{
    size_t size = number(arguments[0]) * MIB, before = resident_shared();
    char *block = shmem_calloc(size, 1);
    EXPECT(block && block[size - 1] == 0);
    EXPECT(resident_shared() < before + 8 * MIB);
}

static void freed_blocks_go_back(char **arguments)
{
    enum { TOTAL = 96 * MIB };
    size_t size = number(arguments[0]), count = TOTAL / size;
    char **blocks = malloc(count * sizeof *blocks);
    long *below = shmem_malloc(sizeof *below);
    size_t before = resident_shared();
    for (size_t i = 0; i < count; i++)
        memset(blocks[i] = shmem_malloc(size), 1, size);
    long *above = shmem_malloc(sizeof *above);
    *below = *above = 5;
    EXPECT(resident_shared() >= before + TOTAL - 2 * MIB);
    for (size_t i = 0; i < count; i++)
        shmem_free(blocks[i]);
    EXPECT(resident_shared() < before + 36 * MIB);
    EXPECT(*below == 5 && *above == 5);
    char *again = shmem_calloc(TOTAL, 1);
    EXPECT(again == blocks[0] && all_bytes_are(again, TOTAL, 0));
    expect_usable(again, TOTAL);
    free(blocks);
}

static bool kernel_collapses_shared_memory(void)
{
    int fd = memfd_create("probe", 0);
    char *room = mmap(NULL, 4 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *page = room + (-(uintptr_t)room & (2 * MIB - 1));
    EXPECT(ftruncate(fd, 2 * MIB) == 0);
    EXPECT(mmap(page, 2 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == page);
    *page = 1;
    bool collapsed = madvise(page, 2 * MIB, COLLAPSE) == 0;
    munmap(room, 4 * MIB);
    close(fd);
    return collapsed;
}

static size_t mapped_as_huge(void)
{
    return proc_bytes("/proc/self/smaps_rollup", "ShmemPmdMapped:") +
           proc_bytes("/proc/self/smaps_rollup", "Shared_Hugetlb:") +
           proc_bytes("/proc/self/smaps_rollup", "Private_Hugetlb:");
}

static void expect_huge_for_owner_and_neighbour(char *start, size_t size)
{
    if (!kernel_collapses_shared_memory())
        skip("this kernel gives shared memory no huge pages");
    memset(start, 1, size);
    size_t own = mapped_as_huge();
    EXPECT(own >= size / 2);
    shmem_barrier_all();
    memset(shmem_ptr(start, next_pe()), 2, size);
    EXPECT(mapped_as_huge() >= own + size / 2);
    shmem_barrier_all();
    EXPECT(all_bytes_are(start, size, 2));
}

static void huge_block(char **arguments)
{
    (void)arguments;
    expect_huge_for_owner_and_neighbour(shmem_malloc(32 * MIB), 32 * MIB);
}

static void huge_global(char **arguments)
{
    (void)arguments;
    expect_huge_for_owner_and_neighbour(large_global, sizeof large_global);
}

static void no_huge_pages(char **arguments)
{
    (void)arguments;
    memset(shmem_malloc(8 * MIB), 1, 8 * MIB);
    memset(large_global, 1, sizeof large_global);
    EXPECT_EQUAL(mapped_as_huge(), 0);
}

/* The next PE's pages, seen and first touched from here, are bound for that PE's NUMA node. */
static void expect_on_owners_node(char *object, unsigned owners_node)
{
    char *view = shmem_ptr(object, next_pe());
    int mode, node;
    if (syscall(SYS_get_mempolicy, &mode, NULL, 0L, view, (long)MPOL_F_ADDR) != 0)
        skip("this kernel allows no NUMA policies");
    EXPECT_EQUAL(mode, MPOL_PREFERRED);
    *view = 1;
    syscall(SYS_get_mempolicy, &node, NULL, 0L, view, (long)(MPOL_F_ADDR | MPOL_F_NODE));
    EXPECT_EQUAL(node, owners_node);
}

static void pages_follow_their_owner(char **arguments)
{
    (void)arguments;
    static unsigned node;
    EXPECT_EQUAL(syscall(SYS_getcpu, NULL, &node, NULL), 0);
    char *small = shmem_malloc(MIB), *grown = shmem_malloc(16 * MIB);
    unsigned owners_node = shmem_uint_g(&node, next_pe());
    expect_on_owners_node(small + MIB / 2, owners_node);
    expect_on_owners_node(grown + 15 * MIB, owners_node);
    expect_on_owners_node(large_global + sizeof large_global / 2, owners_node);
    printf("PE %d is on node %u\n", shmem_my_pe(), node);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"stays_small", stays_small},
        {"calloc_leaves_fresh_pages", calloc_leaves_fresh_pages},
        {"freed_blocks_go_back", freed_blocks_go_back},
        {"huge_block", huge_block},
        {"huge_global", huge_global},
        {"no_huge_pages", no_huge_pages},
        {"pages_follow_their_owner", pages_follow_their_owner},
        {NULL, NULL},
    };
    shmem_init();
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
