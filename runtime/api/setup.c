/* Library setup, exit and queries. */
#include "base/machine.h"
#include "runtime/api/export.h"
#include "runtime/api/replaced.h"
#include "runtime/job/global_exit.h"
#include "runtime/job/init.h"
#include "runtime/transfer.h"

SH_API(void, shmem_init, (void))
{
    sh_init(SH_ROUTINE, sh_is_inline_routine_replaced());
}

/* Every level is granted as the highest, which costs nothing. */
SH_API(int, shmem_init_thread, (int requested, int *provided))
{
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        sh_die(SH_ROUTINE, "%d is no thread level; use a SHMEM_THREAD_ constant", requested);
    if (requested != SHMEM_THREAD_SINGLE)
        atomic_store(&sh_state.uses_threads, true);
    sh_init(SH_ROUTINE, sh_is_inline_routine_replaced());
    if (provided)
        *provided = SHMEM_THREAD_MULTIPLE;
    return 0;
}

SH_API(void, start_pes, (int npes))
{
    (void)npes;
    if (atomic_load(&sh_state.open_inits) == 0)
        sh_init(SH_ROUTINE, sh_is_inline_routine_replaced());
}

SH_API(void, shmem_finalize, (void))
{
    sh_finalize(SH_ROUTINE);
}

SH_API(void, shmem_global_exit, (int status))
{
    sh_global_exit(status);
}

SH_API(void, shmem_query_initialized, (int *initialized))
{
    *initialized = atomic_load(&sh_state.open_inits) > 0;
}

SH_API(void, shmem_query_thread, (int *provided))
{
    sh_require_init(SH_ROUTINE);
    atomic_store(&sh_state.uses_threads, true);
    *provided = SHMEM_THREAD_MULTIPLE;
}

SH_API(int, shmem_my_pe, (void))
{
    return sh_job_once_started(SH_ROUTINE)->me;
}

SH_API(int, _my_pe, (void))
{
    return sh_job_once_started(SH_ROUTINE)->me;
}

SH_API(int, shmem_n_pes, (void))
{
    return sh_job_once_started(SH_ROUTINE)->npes;
}

SH_API(int, _num_pes, (void))
{
    return sh_job_once_started(SH_ROUTINE)->npes;
}

SH_API(int, shmem_pe_accessible, (int pe))
{
    sh_require_init(SH_ROUTINE);
    return pe >= 0 && pe < sh_state.job.npes;
}

SH_API(int, shmem_addr_accessible, (const void *addr, int pe))
{
    sh_require_init(SH_ROUTINE);
    return pe >= 0 && pe < sh_state.job.npes && sh_pointer(addr, sh_state.job.me);
}

SH_API(void *, shmem_ptr, (const void *dest, int pe))
{
    sh_require_init(SH_ROUTINE);
    return sh_pointer(dest, pe);
}

SH_API(void, shmem_info_get_version, (int *major, int *minor))
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

SH_API(void, shmem_info_get_name, (char *name))
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

SH_API(double, shmemx_wtime, (void))
{
    return (double)sh_now_ns() / 1e9;
}

/* Exists for profilers to replace. */
SH_API(void, shmem_pcontrol, (int level, ...))
{
    (void)level;
}
