/* Loading a back end's library when it is first used, so that no other job needs or pays for it. */
#include "sshmem/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

bool sh_load_library(const char *directory, const char *name, const struct sh_symbol *symbols,
                     size_t count, struct sh_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    void *library = *directory ? dlopen(path, RTLD_NOW) : NULL;
    if (!library)
        library = dlopen(name, RTLD_NOW);
    if (!library)
        return sh_fail(error, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return sh_fail(error, "%s lacks %s", name, symbols[i].name);
        memcpy(symbols[i].function, &function, sizeof function);
    }
    return true;
}
