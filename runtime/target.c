#include "runtime/target.h"

#include <inttypes.h>

void sh_require_context(const char *routine, const struct sh_context *context)
{
    sh_require_init(routine);
    if (context == &sh_invalid_context)
        sh_die(routine, "the context is SHMEM_CTX_INVALID; check the result of its creation");
    if (context->members.size <= 0)
        sh_die(routine, "the context has been destroyed, or its team has; destroy it later");
}

void sh_die_of_bad_pe(const char *routine, const struct sh_context *context, int pe)
{
    sh_require_context(routine, context);
    sh_die(routine, "there is no PE %d in %s; use 0 to %d", pe,
           context->team == SHMEM_TEAM_WORLD ? "this job" : "the context's team",
           context->members.size - 1);
}

static _Noreturn void die_of_overrun(const char *routine, const void *address, size_t bytes,
                                     const char *of)
{
    sh_die(routine, "%zu bytes at %p run past the end of the %s; check the count and strides",
           bytes, address, of);
}

void sh_die_of_bad_address(const char *routine, const void *address, size_t bytes)
{
    struct sh_place place;
    if (!sh_space.npes)
        sh_die_uninitialized(routine);
    if (sh_locate(address, 1, &place))
        die_of_overrun(routine, address, bytes,
                       place.segment == SH_SEGMENT_HEAP ? "symmetric heap" : "global variables");
    if (sh_is_in_device_heap(address))
        sh_refuse_device(routine, "a symmetric argument", address);
    if (sh_is_device_memory(address))
        sh_die(routine,
               "address %p is device memory that is not symmetric; allocate it with "
               "shmem_malloc_with_hints and SHMEMX_MALLOC_DEVICE",
               address);
    sh_die(routine,
           "address 0x%" PRIxPTR " is %s; use memory from shmem_malloc, or a writable global or "
           "static variable of the executable (in Fortran: shpalloc, COMMON or SAVE)",
           (uintptr_t)address, sh_image_holds_constant(address, 1) ? "read-only" : "not symmetric");
}

struct sh_place sh_require_symmetric(const char *routine, const void *address, size_t bytes)
{
    struct sh_place place;
    if (SH_UNLIKELY(!sh_locate(address, bytes, &place)))
        sh_die_of_bad_address(routine, address, bytes);
    return place;
}

struct sh_device_place sh_require_in_device_heap(const char *routine, const void *address,
                                                 size_t bytes)
{
    struct sh_device_place place = {0};
    if (bytes > sh_device_locate(address, &place))
        die_of_overrun(routine, address, bytes, "device memory that they start in");
    return place;
}
