/* Start-up in an address space that others use too. */
#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

static const uintptr_t usual_bases[] = {0x200000000000, 0x2000000000};
enum { BASES = 2, PATTERN = 0x5a, MOST_PAGES = 2000 };

static char *pages[MOST_PAGES];
static size_t page_count;
static atomic_bool started;

static int rank(void)
{
    const char *text = getenv("PMIX_RANK");
    return text ? (int)number(text) : 0;
}

static void map_page(uintptr_t hint)
{
    char *page = mmap((void *)hint, 64, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(page != MAP_FAILED);
    pages[page_count++] = memset(page, PATTERN, 64);
}

static void base_taken_on_one_pe(char **arguments)
{
    for (size_t i = 0; i < number(arguments[0]) && rank() == 1; i++)
        map_page(usual_bases[i] + 64 * MIB);
    shmem_init();
}

static void unequal_mappings(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 7 * rank(); i++)
        map_page(((uintptr_t)1 << 33) + (uintptr_t)i * MIB);
    shmem_init();
}

static void *map_until_started(void *unused)
{
    (void)unused;
    while (!started && page_count < MOST_PAGES) {
        map_page(page_count % 2 ? 0 : usual_bases[page_count / 2 % BASES] + page_count * MIB);
        usleep(20);
    }
    return NULL;
}

static void thread_maps_meanwhile(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, map_until_started, NULL), 0);
    shmem_init();
    started = true;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"base_taken_on_one_pe", base_taken_on_one_pe},
        {"unequal_mappings", unequal_mappings},
        {"thread_maps_meanwhile", thread_maps_meanwhile},
        {NULL, NULL},
    };
    static long global;
    run_case(cases, argv);
    expect_reachable(&global);
    EXPECT(shmem_ptr(&global, next_pe()));
    expect_usable(shmem_malloc(80 * MIB), 80 * MIB);
    shmem_finalize();
    for (size_t i = 0; i < page_count; i++)
        EXPECT(all_bytes_are(pages[i], 64, PATTERN));
    return 0;
}
