/* Linked into a program, keeps the globals of its odd PEs private: the library does not remap them
 * when another thread already runs as it is loaded. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef IS_PRIVATE
#define IS_PRIVATE(pe) ((pe) % 2)
#endif

static void *idle(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}

/* Runs before every library's constructor, and so before getenv works. */
static void start_early(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    const char prefix[] = "PMIX_RANK=";
    for (; *environment; environment++) {
        pthread_t thread;
        if (strncmp(*environment, prefix, strlen(prefix)) == 0 &&
            IS_PRIVATE(strtol(*environment + strlen(prefix), NULL, 10)) &&
            (pthread_create(&thread, NULL, idle, NULL) || pthread_detach(thread)))
            abort();
    }
}

__attribute__((section(".preinit_array"), used)) static void (*const hook)(int, char **,
                                                                           char **) = start_early;
