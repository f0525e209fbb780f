/* Memory ordering. The invalid context has no traffic, so it needs no case of its own. */
#include "runtime/api/export.h"
#include "runtime/transfer.h"

SH_API(void, shmem_fence, (void))
{
    sh_require_init(SH_ROUTINE);
    sh_fence(&sh_default_context);
}

SH_API(void, shmem_ctx_fence, (shmem_ctx_t ctx))
{
    sh_require_init(SH_ROUTINE);
    sh_fence(sh_context_of(ctx));
}

SH_API(void, shmem_quiet, (void))
{
    sh_require_init(SH_ROUTINE);
    sh_quiet(&sh_default_context);
}

SH_API(void, shmem_ctx_quiet, (shmem_ctx_t ctx))
{
    sh_require_init(SH_ROUTINE);
    sh_quiet(sh_context_of(ctx));
}

SH_API(void, shmem_pe_quiet, (const int *target_pes, size_t npes))
{
    sh_require_init(SH_ROUTINE);
    sh_quiet_pes(SH_ROUTINE, &sh_default_context, target_pes, npes);
}

SH_API(void, shmem_ctx_pe_quiet, (shmem_ctx_t ctx, const int *target_pes, size_t npes))
{
    sh_require_init(SH_ROUTINE);
    if (ctx != SHMEM_CTX_INVALID)
        sh_quiet_pes(SH_ROUTINE, sh_context_of(ctx), target_pes, npes);
}
