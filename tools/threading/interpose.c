#include "tools/threading/interpose.h"

#include <dlfcn.h>

/* dlsym may give the first version of a condition function, which has another layout. But a
 * sanitizer's stand-in has no version, and must not be passed over. */
static void *current_version(const char *name, void *symbol)
{
    void *current = strstr(name, "pthread_cond_") ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
    Dl_info one, other;
    return current && dladdr(symbol, &one) && dladdr(current, &other) &&
                   one.dli_fbase == other.dli_fbase
               ? current
               : symbol;
}

sh_function sh_find_next(const char *name)
{
    void *symbol = current_version(name, dlsym(RTLD_NEXT, name));
    /* A plug-in may have loaded OpenMP for itself. */
    static const char *const libraries[] = {"libgomp.so.1", "libomp.so.5", "libomp.so"};
    for (size_t i = 0; !symbol && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
    }
    if (!symbol)
        sh_die(name,
               "libshmem-races finds no library with this function; link the program with it");
    return (sh_function)symbol;
}
