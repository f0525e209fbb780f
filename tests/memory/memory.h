/* What the memory tests share. */
#ifndef TESTS_MEMORY_H
#define TESTS_MEMORY_H

#include "expect.h"

#include <shmemx.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

static inline int next_pe(void)
{
    return (shmem_my_pe() + 1) % shmem_n_pes();
}

static inline int previous_pe(void)
{
    return (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes();
}

static inline shmemx_heap_info_t heap_info(void)
{
    shmemx_heap_info_t info;
    shmemx_heap_info(&info);
    return info;
}

static inline size_t number(const char *text)
{
    return strtoull(text, NULL, 0);
}

/* A field such as "RssShmem:" of a file under /proc that counts in kB, in bytes. */
static inline size_t proc_bytes(const char *path, const char *field)
{
    FILE *file = fopen(path, "r");
    EXPECT(file);
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, field, strlen(field)) == 0;
    fclose(file);
    EXPECT(found);
    return number(line + strlen(field)) * 1024;
}

static inline size_t resident_shared(void)
{
    return proc_bytes("/proc/self/status", "RssShmem:") +
           proc_bytes("/proc/self/status", "HugetlbPages:");
}

/* The bytes under a range of this PE's that any PE has brought into memory. */
static inline size_t committed(const void *start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = (uintptr_t)start % page;
    size_t count = (lead + size + page - 1) / page, found = 0;
    unsigned char *pages = malloc(count);
    EXPECT_EQUAL(syscall(SYS_mincore, (uintptr_t)start - lead, lead + size, pages), 0);
    for (size_t i = 0; i < count; i++)
        found += pages[i] & 1;
    free(pages);
    return found * page;
}

static inline void skip(const char *reason)
{
    puts(reason);
    fflush(stdout);
    shmem_global_exit(77);
}

/* Waits for what the library does in the background. The job's time limit bounds it. */
#define AWAIT(condition) \
    while (!(condition)) \
    usleep(2000)

/* Collective: put, atomic and get on a symmetric word, around the ring of PEs. */
static inline void expect_reachable(long *word)
{
    static long round;
    long tag = ++round * 1000;
    shmem_barrier_all();
    shmem_long_p(word, tag + shmem_my_pe(), next_pe());
    shmem_barrier_all();
    EXPECT_EQUAL(*word, tag + previous_pe());
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_long_atomic_fetch_add(word, 5, next_pe()), tag + shmem_my_pe());
    EXPECT_EQUAL(shmem_long_g(word, next_pe()), tag + shmem_my_pe() + 5);
    shmem_barrier_all();
}

/* Collective. */
static inline void expect_same_everywhere(const void *address)
{
    static uintptr_t value;
    value = (uintptr_t)address;
    shmem_barrier_all();
    uintptr_t theirs;
    shmem_getmem(&theirs, &value, sizeof value, next_pe());
    EXPECT(theirs == value);
    shmem_barrier_all();
}

/* Collective: the first and the last word of a block are reachable. */
static inline void expect_usable(void *block, size_t size)
{
    EXPECT(block);
    expect_same_everywhere(block);
    expect_reachable(block);
    expect_reachable((long *)block + size / sizeof(long) - 1);
}

static inline bool all_bytes_are(const void *block, size_t size, int value)
{
    const unsigned char *bytes = block;
    return bytes[0] == (unsigned char)value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* A program is a table of cases, and its first argument picks one. */
struct test_case {
    const char *name;
    void (*run)(char **arguments);
};

static inline void run_case(const struct test_case *cases, char **argv)
{
    EXPECT(argv[1]);
    while (cases->name && strcmp(cases->name, argv[1]) != 0)
        cases++;
    EXPECT(cases->name);
    cases->run(argv + 2);
}

#endif
