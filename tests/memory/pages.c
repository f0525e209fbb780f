/* Which pages the heap and the globals really hold. */
#include "memory.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>

#ifdef LARGE_GLOBAL
static char large_global[LARGE_GLOBAL * MIB];
#else
static char large_global[64];
#endif

static void stays_small(char **arguments)
{
    (void)arguments;
    expect_usable(shmem_malloc(4096), 4096);
    EXPECT(proc_bytes("/proc/self/status", "VmHWM:") < 20 * MIB);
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
    /* A chunk is unmapped while it turns huge. */
    EXPECT(resident_shared() >= before + TOTAL - 16 * MIB);
    for (size_t i = 0; i < count; i++)
        shmem_free(blocks[i]);
    EXPECT(resident_shared() < before + 36 * MIB);
    EXPECT(*below == 5 && *above == 5);
    char *again = shmem_calloc(TOTAL, 1);
    EXPECT(again == blocks[0] && all_bytes_are(again, TOTAL, 0));
    expect_usable(again, TOTAL);
    free(blocks);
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
        {"freed_blocks_go_back", freed_blocks_go_back},
        {"pages_follow_their_owner", pages_follow_their_owner},
        {NULL, NULL},
    };
    shmem_init();
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
