/* Start and stop, queries, memory, teams and contexts. */
#include "tools/profile/profile.h"
#include "tools/wrap/attach.h"
#include "tools/wrap/wrap.h"

#include <stdlib.h>

typedef void *pointer;

/* clang-format off */
#define LOCAL SH_TRAITS(LOCAL, 0)
#define WORLD .team = SHMEM_TEAM_WORLD

SH_WRAP(void, shmem_init, (void), (), SH_TRAITS(INIT, 0))
SH_WRAP(int, shmem_init_thread, (int requested, int *provided), (requested, provided),
        SH_TRAITS(INIT, 0), SH_DETAILS(.allows_threads = requested == SHMEM_THREAD_MULTIPLE))
SH_WRAP(void, start_pes, (int unused), (unused), SH_TRAITS(INIT, 0))
SH_WRAP(void, shmem_finalize, (void), (), SH_COLLECTIVE(FINALIZE, 0, finalize), SH_DETAILS(WORLD))

SH_WRAP(void, shmem_query_thread, (int *provided), (provided), LOCAL,
        SH_DETAILS(.allows_threads = true))
SH_WRAP(int, shmem_my_pe, (void), (), LOCAL)
SH_WRAP(int, shmem_n_pes, (void), (), LOCAL)
SH_WRAP(int, _my_pe, (void), (), LOCAL)
SH_WRAP(int, _num_pes, (void), (), LOCAL)
SH_WRAP(int, shmem_pe_accessible, (int pe), (pe), LOCAL, .pe = pe)
SH_WRAP(int, shmem_addr_accessible, (const void *addr, int pe), (addr, pe), LOCAL, .pe = pe)
SH_WRAP(pointer, shmem_ptr, (const void *dest, int pe), (dest, pe), LOCAL, .dest = dest, .pe = pe)
SH_WRAP(double, shmemx_wtime, (void), (), LOCAL)
SH_WRAP(void, shmemx_heap_info, (shmemx_heap_info_t *info), (info), LOCAL)

#define HEAP(result, function, signature, arguments, word, old, number, ...) \
    SH_WRAP(result, function, signature, arguments, SH_COLLECTIVE(ALLOCATE, 0, word), \
            .source = old, .count = number, SH_DETAILS(WORLD, __VA_ARGS__))
#define MALLOC(function) \
    HEAP(pointer, function, (size_t size), (size), malloc, NULL, 1, .bytes = size)
#define ALIGN(function) \
    HEAP(pointer, function, (size_t alignment, size_t size), (alignment, size), align, NULL, 1, \
         .bytes = size, .alignment = alignment)
#define REALLOC(function) \
    HEAP(pointer, function, (void *ptr, size_t size), (ptr, size), realloc, ptr, 1, .bytes = size)
#define FREE(function) HEAP(void, function, (void *ptr), (ptr), free, ptr, 0, .bytes = 0)

MALLOC(shmem_malloc)
MALLOC(shmalloc)
ALIGN(shmem_align)
ALIGN(shmemalign)
REALLOC(shmem_realloc)
REALLOC(shrealloc)
FREE(shmem_free)
FREE(shfree)
HEAP(pointer, shmem_malloc_with_hints, (size_t size, long hints), (size, hints), malloc, NULL, 1,
     .bytes = size)
HEAP(pointer, shmem_calloc, (size_t count, size_t size), (count, size), calloc, NULL, count,
     .bytes = size)

#define TEAM SH_DETAILS(.team = team)
SH_WRAP(int, shmem_team_my_pe, (shmem_team_t team), (team), LOCAL, TEAM)
SH_WRAP(int, shmem_team_n_pes, (shmem_team_t team), (team), LOCAL, TEAM)
SH_WRAP(int, shmem_team_get_config,
        (shmem_team_t team, long config_mask, shmem_team_config_t *config),
        (team, config_mask, config), LOCAL, TEAM)
SH_WRAP(int, shmem_team_translate_pe, (shmem_team_t team, int pe, shmem_team_t dest_team),
        (team, pe, dest_team), LOCAL, .pe = pe, SH_DETAILS(.team = team, .other_team = dest_team))
SH_WRAP(pointer, shmem_team_ptr, (shmem_team_t team, const void *dest, int pe), (team, dest, pe),
        LOCAL, .dest = dest, .pe = pe, TEAM)
SH_WRAP(int, shmem_team_split_strided,
        (shmem_team_t team, int start, int stride, int size, const shmem_team_config_t *config,
         long config_mask, shmem_team_t *new_team),
        (team, start, stride, size, config, config_mask, new_team),
        SH_COLLECTIVE(SPLIT, 0, split_strided),
        SH_DETAILS(.team = team, .start = start, .stride = stride, .size = size,
                   .new_teams = {new_team}))
SH_WRAP(int, shmem_team_split_2d,
        (shmem_team_t team, int xrange,
         const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
         const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team),
        (team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team),
        SH_COLLECTIVE(SPLIT, 0, split_2d),
        SH_DETAILS(.team = team, .stride = xrange, .new_teams = {xaxis_team, yaxis_team}))
SH_WRAP(void, shmem_team_destroy, (shmem_team_t team), (team),
        SH_COLLECTIVE(DESTROY_TEAM, 0, team_destroy), TEAM)

SH_WRAP(int, shmem_ctx_create, (long options, shmem_ctx_t *new_ctx), (options, new_ctx),
        SH_TRAITS(CREATE_CONTEXT, 0), SH_DETAILS(WORLD, .new_context = new_ctx))
SH_WRAP(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t *new_ctx),
        (team, options, new_ctx), SH_TRAITS(CREATE_CONTEXT, 0),
        SH_DETAILS(.team = team, .new_context = new_ctx))
SH_WRAP(void, shmem_ctx_destroy, (shmem_ctx_t ctx), (ctx), SH_TRAITS(DESTROY_CONTEXT, 0),
        .ctx = ctx)
SH_WRAP(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t *its_team), (ctx, its_team), LOCAL,
        .ctx = ctx)
SH_WRAP(void, shmem_ctx_session_start,
        (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask),
        (ctx, options, config, config_mask), LOCAL, .ctx = ctx)
SH_WRAP(void, shmem_ctx_session_stop, (shmem_ctx_t ctx), (ctx), LOCAL, .ctx = ctx)

/* The tools leave alone the routines that may be called while they are starting or stopping. */
#define FORWARD(function, ...) \
    static struct sh_routine routine = {.name = #function}; \
    sh_lookup_once(&routine); \
    SH_REAL(function)(__VA_ARGS__)
/* clang-format on */

SH_DEFINE(void, shmem_query_initialized, (int *initialized))
{
    FORWARD(shmem_query_initialized, initialized);
}

SH_DEFINE(void, shmem_info_get_version, (int *major, int *minor))
{
    FORWARD(shmem_info_get_version, major, minor);
}

SH_DEFINE(void, shmem_info_get_name, (char *name))
{
    FORWARD(shmem_info_get_name, name);
}

SH_DEFINE(void, shmem_global_exit, (int status))
{
    status = sh_attach_before_global_exit(status);
    FORWARD(shmem_global_exit, status);
    abort();
}

SH_DEFINE(void, shmem_pcontrol, (int level, ...))
{
    sh_profile_switch(level > 0);
}
