/* Linked into a program, tells the library that there is no address space while it is loaded. */
#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>

static bool is_loaded;

__attribute__((constructor)) static void note_loaded(void)
{
    is_loaded = true;
}

int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    int result = prlimit(0, resource, NULL, limit);
    if (resource == RLIMIT_AS && !is_loaded)
        limit->rlim_cur = 0;
    return result;
}
