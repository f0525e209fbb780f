/* Library setup, exit and queries, and the cache routines. */
#include "base/range.h"
#include "runtime/api/replaced.h"
#include "runtime/fortran/entry.h"
#include "runtime/job/global_exit.h"
#include "runtime/job/init.h"
#include "runtime/transfer.h"

SH_FORTRAN(void, shmem_init, (void))
{
    sh_init("shmem_init", sh_is_inline_routine_replaced());
}

SH_FORTRAN(void, start_pes, (const sh_integer *npes))
{
    (void)npes;
    if (atomic_load(&sh_state.open_inits) == 0)
        sh_init("start_pes", sh_is_inline_routine_replaced());
}

SH_FORTRAN(void, shmem_finalize, (void))
{
    sh_finalize("shmem_finalize");
}

SH_FORTRAN(void, shmem_global_exit, (const sh_integer *status))
{
    sh_global_exit(*status);
}

static sh_logical is_accessible(const char *routine, sh_integer pe)
{
    sh_require_init(routine);
    return pe >= 0 && pe < sh_state.job.npes;
}

#define BODY_me(T) return sh_job_once_started(routine)->me
#define BODY_npes(T) return sh_job_once_started(routine)->npes
#define BODY_pe_accessible(T) return is_accessible(routine, *pe)
#define BODY_addr_accessible(T) \
    return is_accessible(routine, *pe) && sh_pointer(addr, sh_state.job.me)
#define BODY_ptr(T) return is_accessible(routine, *pe) ? sh_pointer(dest, *pe) : NULL

SH_FORTRAN_QUERIES(SH_FORTRAN_ENTRY)

SH_FORTRAN(void, shmem_info_get_version, (sh_integer * major, sh_integer *minor))
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

/* As an assignment would, it pads the name with blanks or cuts it short. */
SH_FORTRAN(void, shmem_info_get_name, (char *name, size_t length))
{
    memset(name, ' ', length);
    memcpy(name, SHMEM_VENDOR_STRING, sh_min(length, sizeof SHMEM_VENDOR_STRING - 1));
}

/* Caches are coherent on every supported processor, which leaves these nothing to do. */
#define BODY_cache(T) (void)routine
#define BODY_cache_line(T) (void)routine, (void)dest

SH_FORTRAN_CACHES(SH_FORTRAN_ENTRY)
