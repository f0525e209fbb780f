/* Communication contexts and their sessions. */
#include "runtime/api/export.h"
#include "runtime/coll/team.h"
#include "runtime/context.h"
#include "runtime/job/monitor.h"

/* Options only promise less use of the context, so unknown ones can be ignored. */
static int create(const char *routine, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
    sh_require_init(routine);
    *ctx = SHMEM_CTX_INVALID;
    if (team != SHMEM_TEAM_INVALID)
        *ctx = (shmem_ctx_t)sh_context_create(team, sh_team_members(routine, team), options);
    return *ctx == SHMEM_CTX_INVALID;
}

SH_API(int, shmem_ctx_create, (long options, shmem_ctx_t *ctx))
{
    return create(SH_ROUTINE, SHMEM_TEAM_WORLD, options, ctx);
}

SH_API(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t *ctx))
{
    return create(SH_ROUTINE, team, options, ctx);
}

SH_API(void, shmem_ctx_destroy, (shmem_ctx_t ctx))
{
    if (ctx == SHMEM_CTX_INVALID)
        return;
    sh_require_init(SH_ROUTINE);
    sh_context_destroy(SH_ROUTINE, sh_context_of(ctx));
}

SH_API(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t *team))
{
    sh_require_init(SH_ROUTINE);
    *team = sh_context_of(ctx)->team;
    return *team == SHMEM_TEAM_INVALID;
}

SH_API(void, shmem_ctx_session_start,
       (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask))
{
    sh_require_init(SH_ROUTINE);
    if (options & SHMEM_CTX_SESSION_BATCH)
        sh_monitor_hasten();
    bool counted = config && (config_mask & SHMEM_CTX_SESSION_TOTAL_OPS);
    if (ctx != SHMEM_CTX_INVALID)
        sh_context_start_session(sh_context_of(ctx), options,
                                 counted ? config->total_ops : SIZE_MAX);
}

SH_API(void, shmem_ctx_session_stop, (shmem_ctx_t ctx))
{
    sh_require_init(SH_ROUTINE);
    if (ctx != SHMEM_CTX_INVALID)
        sh_context_stop_session(sh_context_of(ctx));
}
