/* How an entry point gets its two names. */
#ifndef SH_RUNTIME_API_EXPORT_H
#define SH_RUNTIME_API_EXPORT_H

#include <pshmem.h>

/* Starts the definition of pNAME, with NAME as a weak alias that a profiler may replace:
 *     SH_API(void, shmem_fence, (void)) { ... }
 * The parentheses keep a C11 generic macro of the same name from expanding. */
#define SH_API(result, name, parameters)                             \
    result(name) parameters __attribute__((weak, alias("p" #name))); \
    result p##name parameters

/* A routine and its shmem_ctx_ twin. `body` is a statement that may use `context`. */
#define SH_API_ON_CONTEXT(result, name, parameters, body)                                \
    SH_API(result, shmem_##name, parameters)                                             \
    {                                                                                    \
        struct sh_context *const context = &sh_default_context;                          \
        body;                                                                            \
    }                                                                                    \
    SH_API(result, shmem_ctx_##name, (shmem_ctx_t ctx, SHMEM_SYMHEAP_UNWRAP parameters)) \
    {                                                                                    \
        struct sh_context *const context = sh_context_of(ctx);                           \
        body;                                                                            \
    }

/* Within such a body, the public name, for messages. */
#define SH_ROUTINE (&__func__[1])

#endif
