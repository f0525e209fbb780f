/* Lets Open MPI 5 start after us. Its ompi_rte_init skips PMIx_Init if PMIx is already running, so
 * it never learns its own rank and MPI_Init fails. PMIx_Init counts its callers and is safe to
 * repeat, so that one function is told that PMIx is not running. Others get PMIx's own answer. */
#include <dlfcn.h>
#include <pmix.h>
#include <string.h>

__attribute__((visibility("default"), weak)) int PMIx_Initialized(void)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && caller.dli_sname &&
        strcmp(caller.dli_sname, "ompi_rte_init") == 0)
        return 0;
    int (*own)(void) = (int (*)(void))dlsym(RTLD_NEXT, "PMIx_Initialized");
    return own && own();
}
