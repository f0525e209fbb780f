/* Sends the same calls to the right-hand neighbour by two routes: with no context, and through a
 * context whose team numbers the PEs backwards. */
#ifndef CONFORMANCE_ROUTE_H
#define CONFORMANCE_ROUTE_H

#include "suite.h"

static struct {
    bool has_context;
    shmem_ctx_t ctx;
    int pe;
} route;

/* Both append the target PE to the arguments. */
#define CALL(name, routine, ...)                                                    \
    (route.has_context ? CTX_TYPED(name, routine)(route.ctx, __VA_ARGS__, route.pe) \
                       : TYPED(name, routine)(__VA_ARGS__, route.pe))
#define CALL_UNTYPED(routine, ...)                                             \
    (route.has_context ? shmem_ctx_##routine(route.ctx, __VA_ARGS__, route.pe) \
                       : shmem_##routine(__VA_ARGS__, route.pe))

static inline void complete_everywhere(void)
{
    if (route.has_context)
        shmem_ctx_quiet(route.ctx);
    shmem_barrier_all();
}

static inline void by_both_routes(void (*test)(void *, void *), void *global, size_t size)
{
    route.has_context = false;
    route.pe = right;
    on_heap_and_globals(test, global, size);

    shmem_team_t team = reversed_team(SHMEM_TEAM_WORLD);
    EXPECT_EQUAL(shmem_team_create_ctx(team, 0, &route.ctx), 0);
    route.has_context = true;
    route.pe = npes - 1 - right;
    on_heap_and_globals(test, global, size);
    shmem_ctx_destroy(route.ctx);
    shmem_team_destroy(team);
}

#endif
