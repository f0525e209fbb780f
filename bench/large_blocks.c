/* Kernels that allocate one large block: what it costs in time, memory and page tables. Memory is
 * fresh only once, so each wants a job of its own. */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One of the sizes in /proc/self/status, in bytes. */
static double status_bytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    require(status != NULL);
    char line[256];
    double kibibytes = -1;
    while (fgets(line, sizeof line, status) != NULL)
        if (strncmp(line, field, strlen(field)) == 0)
            kibibytes = strtod(line + strlen(field), NULL);
    fclose(status);
    require(kibibytes >= 0);
    return kibibytes * 1024;
}

static double sparse_block(size_t bytes)
{
    const size_t touched = 1 << 20;
    double start = nanoseconds();
    char *block = shmem_malloc(bytes);
    require(block != NULL);
    memset(block, 1, touched);
    shmem_barrier_all();
    double elapsed = nanoseconds() - start;
    usleep(200000); /* a library may commit pages in the background */
    report_figure("resident", sum_on_pe_0(status_bytes("VmRSS:")) / processes);
    shmem_free(block);
    return elapsed;
}

static void fill_with_ones(long *table, size_t words)
{
    require(table != NULL);
    for (size_t i = 0; i < words; i++)
        table[i] = 1;
    shmem_barrier_all();
}

/* Each PE makes one update for every eight words of its own. BYTES is a power of two. */
static double dense_table(size_t bytes)
{
    size_t words = bytes / sizeof(long), updates = words / 8;
    unsigned long state = (unsigned long)me;
    double start = nanoseconds();
    long *table = shmem_malloc(bytes);
    fill_with_ones(table, words);
    for (size_t i = 0; i < updates; i++)
        shmem_long_atomic_add(&table[random_word(&state, words)], 1, random_pe(&state));
    shmem_barrier_all();
    double elapsed = nanoseconds() - start;
    require_total(table, words, (double)(words + updates));
    shmem_free(table);
    return elapsed;
}

/* Returns the bytes of page tables that a PE has gained after reading every page of every PE's
 * table, over and over for a second. */
static double page_tables(size_t bytes)
{
    size_t words = bytes / sizeof(long);
    double before = status_bytes("VmPTE:");
    long *table = shmem_calloc(words, sizeof *table);
    fill_with_ones(table, words);
    for (double start = nanoseconds(); nanoseconds() - start < 1e9;)
        for (int pe = 0; pe < processes; pe++)
            for (size_t i = 0; i < words; i += PAGE / sizeof *table)
                require(shmem_long_g(&table[i], pe) == 1);
    double gained = sum_on_pe_0(status_bytes("VmPTE:") - before) / processes;
    shmem_free(table);
    return gained;
}

const struct kernel large_block_kernels[] = {
    {"sparse_block", .once = sparse_block},
    {"dense_table", .once = dense_table},
    {"page_tables", .once = page_tables},
    {0},
};
