#include "tools/wrap/lookup.h"

#include "base/diag.h"

#include <dlfcn.h>
#include <stdio.h>

static const char LIBSHMEM[] = "libshmem.so.1";

void *sh_lookup_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol) {
        /* The handle stays open, as the symbol is kept. */
        void *library = dlopen(LIBSHMEM, RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
        dlerror(); /* the program must not find our failures there */
    }
    return symbol;
}

void sh_lookup_routine(struct sh_routine *routine)
{
    char twin[96];
    snprintf(twin, sizeof twin, routine->is_fortran ? "%s_" : "p%s", routine->name);
    void *symbol = sh_lookup_symbol(twin);
    if (!symbol)
        sh_die(routine->name, "libshmem-tools finds no %s; link the program with Symheap", twin);
    atomic_store_explicit(&routine->real, (sh_function)symbol, memory_order_relaxed);
}
