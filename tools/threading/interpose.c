#include "tools/threading/interpose.h"

#include <dlfcn.h>

/* dlsym would give the first version of the condition functions, which has another layout. */
static const char CONDITIONS_VERSION[] = "GLIBC_2.3.2";

sh_function sh_find_next(const char *name)
{
    void *symbol =
        strstr(name, "pthread_cond_") ? dlvsym(RTLD_NEXT, name, CONDITIONS_VERSION) : NULL;
    if (!symbol)
        symbol = dlsym(RTLD_NEXT, name);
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
