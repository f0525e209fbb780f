/* Communication contexts. */
#ifndef SH_RUNTIME_CONTEXT_H
#define SH_RUNTIME_CONTEXT_H

#include "runtime/pe_set.h"
#include "runtime/state.h"
#include "transports/engine/net.h"

#include <shmem.h>

struct sh_update_queue;

struct sh_context {
    struct sh_pe_set members;
    struct sh_net_context *net; /* NULL in a job with no network */
    /* Set during a batch session. */
    _Atomic(struct sh_update_queue *) delayed;
    atomic_bool has_device_copies; /* it has ever left one to finish later */

    shmem_team_t team;
    long session_options;
    struct sh_update_queue *queue; /* kept from one session to the next */
    struct sh_context *previous, *next;
};

/* SHMEM_CTX_DEFAULT. */
extern SH_HIDDEN struct sh_context sh_default_context;

/* For the runtime's own traffic, which the program's quiet need not wait for. World PE numbers. */
extern SH_HIDDEN struct sh_context sh_runtime_context;

/* Has no members, so every operation on it leaves the fast path and is diagnosed. */
extern SH_HIDDEN struct sh_context sh_invalid_context;

/* This thread has fenced, on any context, since its last atomic fetch. */
extern SH_HIDDEN _Thread_local bool sh_fence_is_owed __attribute__((tls_model("initial-exec")));

SH_INLINE struct sh_context *sh_context_of(shmem_ctx_t handle)
{
    if (handle == SHMEM_CTX_DEFAULT)
        return &sh_default_context;
    return SH_LIKELY(handle != SHMEM_CTX_INVALID) ? (struct sh_context *)handle
                                                  : &sh_invalid_context;
}

void sh_contexts_start(void);
/* From now on, the program's contexts use the default one's network side. */
void sh_contexts_share_one_stream(void);
/* Gives the two built-in contexts their network side. */
void sh_contexts_join_network(void);
/* From now on, no quiet is inline. */
void sh_contexts_expect_device_copies(void);
/* Completes the traffic of every context. */
void sh_contexts_quiet_all(void);
void sh_contexts_stop(void);

/* NULL if resources have run out. */
struct sh_context *sh_context_create(shmem_team_t team, const struct sh_pe_set *members,
                                     long options);
void sh_context_destroy(const char *routine, struct sh_context *context);
/* Destroys whatever contexts of the team are left. */
void sh_contexts_destroy_of_team(shmem_team_t team);

void sh_context_start_session(struct sh_context *context, long options, size_t total_ops);
void sh_context_stop_session(struct sh_context *context);

/* Applies the updates that batch sessions hold back, on every context. */
void sh_contexts_release_updates(void);

#endif
