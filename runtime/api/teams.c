/* Team management. */
#include "base/diag.h"
#include "runtime/api/export.h"
#include "runtime/coll/team_table.h"
#include "runtime/transfer.h"

enum { SUCCESS, FAILURE };

SH_API(int, shmem_team_my_pe, (shmem_team_t team))
{
    return team == SHMEM_TEAM_INVALID ? -1 : sh_team_comm(SH_ROUTINE, team)->members.rank;
}

SH_API(int, shmem_team_n_pes, (shmem_team_t team))
{
    return team == SHMEM_TEAM_INVALID ? -1 : sh_team_members(SH_ROUTINE, team)->size;
}

SH_API(int, shmem_team_translate_pe, (shmem_team_t src_team, int src_pe, shmem_team_t dest_team))
{
    if (src_team == SHMEM_TEAM_INVALID || dest_team == SHMEM_TEAM_INVALID)
        return -1;
    int pe = sh_pe_set_at(sh_team_members(SH_ROUTINE, src_team), src_pe);
    return pe < 0 ? -1 : sh_pe_set_index(sh_team_members(SH_ROUTINE, dest_team), pe);
}

SH_API(void *, shmem_team_ptr, (shmem_team_t team, const void *dest, int pe))
{
    if (team == SHMEM_TEAM_INVALID)
        return NULL;
    return sh_pointer(dest, sh_pe_set_at(sh_team_members(SH_ROUTINE, team), pe));
}

static bool selects_contexts(const char *routine, const shmem_team_config_t *config, long mask)
{
    if (mask & SHMEM_TEAM_NUM_CONTEXTS && !config)
        sh_die(routine, "the configuration is NULL but its mask is %ld; pass one, or a mask of 0",
               mask);
    return mask & SHMEM_TEAM_NUM_CONTEXTS;
}

static int contexts_wanted(const char *routine, const shmem_team_config_t *config, long mask)
{
    return selects_contexts(routine, config, mask) ? config->num_contexts : 0;
}

SH_API(int, shmem_team_get_config,
       (shmem_team_t team, long config_mask, shmem_team_config_t *config))
{
    if (team == SHMEM_TEAM_INVALID)
        return FAILURE;
    int num_contexts = sh_team_of(SH_ROUTINE, team)->num_contexts;
    if (selects_contexts(SH_ROUTINE, config, config_mask))
        config->num_contexts = num_contexts;
    return SUCCESS;
}

static bool is_triplet(int start, int stride, int size, int parent_size)
{
    int64_t last = start + ((int64_t)size - 1) * stride;
    return size >= 1 && (stride != 0 || size == 1) && start >= 0 && start < parent_size &&
           last >= 0 && last < parent_size;
}

SH_API(int, shmem_team_split_strided,
       (shmem_team_t parent_team, int start, int stride, int size,
        const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team))
{
    *new_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID)
        return FAILURE;
    struct shmem_team *parent = sh_team_of(SH_ROUTINE, parent_team);
    if (!is_triplet(start, stride, size, parent->comm.members.pes.size))
        return FAILURE;
    int num_contexts = contexts_wanted(SH_ROUTINE, config, config_mask);
    return sh_team_split(SH_ROUTINE, parent, start, stride, size, num_contexts, new_team) ? SUCCESS
                                                                                          : FAILURE;
}

SH_API(int, shmem_team_split_2d,
       (shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config,
        long xaxis_mask, shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
        long yaxis_mask, shmem_team_t *yaxis_team))
{
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID || xrange < 1)
        return FAILURE;
    struct shmem_team *parent = sh_team_of(SH_ROUTINE, parent_team);
    int size = parent->comm.members.pes.size, rank = parent->comm.members.rank;
    int width = xrange < size ? xrange : size;
    int x = rank % width, row_start = rank - x;
    int row_size = size - row_start < width ? size - row_start : width;
    int column_size = (size - x - 1) / width + 1;

    if (!sh_team_split(SH_ROUTINE, parent, row_start, 1, row_size,
                       contexts_wanted(SH_ROUTINE, xaxis_config, xaxis_mask), xaxis_team))
        return FAILURE;
    if (sh_team_split(SH_ROUTINE, parent, x, width, column_size,
                      contexts_wanted(SH_ROUTINE, yaxis_config, yaxis_mask), yaxis_team))
        return SUCCESS;
    sh_team_destroy(SH_ROUTINE, *xaxis_team);
    *xaxis_team = SHMEM_TEAM_INVALID;
    return FAILURE;
}

SH_API(void, shmem_team_destroy, (shmem_team_t team))
{
    if (team != SHMEM_TEAM_INVALID)
        sh_team_destroy(SH_ROUTINE, team);
}
