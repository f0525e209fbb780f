/* Operations on PEs whose memory is not mapped here. Callers pass valid PEs, places within their
 * segments, sizes above 0 and strides no smaller than a block. Every operation finishes with no
 * further call by either side. A failure ends the job, naming the peer. */
#ifndef SH_TRANSPORTS_ENGINE_NET_H
#define SH_TRANSPORTS_ENGINE_NET_H

#include "base/diag.h"
#include "memheap/space.h"
#include "transports/engine/local.h"

/* A stream of operations with its own fence and quiet. Any thread may use any context. */
struct sh_net_context;

enum sh_net_mode {
    SH_NET_BLOCKING,   /* on return the local buffer is reusable, or filled */
    SH_NET_NONBLOCKING /* only after quiet */
};

/* Collective, after sh_segments_start and perhaps before the heap exists. Loads a transport and
 * publishes this PE's address. Must not call job->agree_max. Dies if there is no transport. */
void sh_net_start(const struct sh_job *job);

/* From now on, small operations on another node go through one of its PEs. Call it once, when every
 * PE has mapped its neighbours, all contexts are quiet and no other thread uses them.
 *
 * `node_of` gives the lowest PE of each PE's node, and is only borrowed. Either all PEs of a node
 * have mapped all of each other's segments, or it lists each as a node of its own. `pulse` is a
 * word of the control segment, for the network's own use. */
void sh_net_use_gateways(const int *node_of, struct sh_place pulse);

/* Once every PE has its heap and globals. Those that the collectives have contacted can then be
 * reached by lone operations with no message first. */
void sh_net_fetch_first_keys(struct sh_net_context *context);

const struct sh_transport_traits *sh_net_traits(void);

/* Collective. Every context is destroyed, and every PE has stopped issuing operations. */
void sh_net_stop(void);

/* `exclusive` asks for network resources that no other context shares. Where they have run out,
 * it shares after all. Never NULL. */
struct sh_net_context *sh_net_context_create(bool exclusive);
/* Quiets first. */
void sh_net_context_destroy(struct sh_net_context *context);
/* Its stores wake their target from any wait, and not only from one on that variable. Call it
 * before the context's first use. */
void sh_net_context_wake_targets(struct sh_net_context *context);
/* Its operations go to each PE itself, whatever the state of that PE's neighbours. It is quiet. */
void sh_net_context_avoid_gateways(struct sh_net_context *context);
/* While `on`, the program prefers throughput to latency. `total_ops` is SIZE_MAX if unknown. */
void sh_net_context_session(struct sh_net_context *context, bool on, size_t total_ops);

/* The put of a scalar of 1, 2, 4 or 8 bytes, from the first `bytes` bytes of `value`'s storage. */
void sh_net_put_scalar(struct sh_net_context *context, int pe, struct sh_place dest, uint64_t value,
                       size_t bytes);
void sh_net_put(struct sh_net_context *context, int pe, struct sh_place dest, const void *source,
                size_t bytes, enum sh_net_mode mode);
void sh_net_get(struct sh_net_context *context, int pe, void *dest, struct sh_place source,
                size_t bytes, enum sh_net_mode mode);

/* Both block. */
void sh_net_put_strided(struct sh_net_context *context, int pe, struct sh_place dest,
                        const void *source, struct sh_strides strides);
void sh_net_get_strided(struct sh_net_context *context, int pe, void *dest, struct sh_place source,
                        struct sh_strides strides);

/* A put, of 0 bytes too, whose data is in place before `update` is applied to `signal`. */
void sh_net_put_signal(struct sh_net_context *context, int pe, struct sh_place dest,
                       const void *source, size_t bytes, struct sh_place signal,
                       struct sh_atomic update, enum sh_net_mode mode);

/* Executed by a CPU of the target's node, so it is atomic with the neighbours' instructions. Unless
 * NULL, `fetched` receives the earlier value, `atomic.width` bytes wide. */
void sh_net_atomic(struct sh_net_context *context, int pe, struct sh_place word,
                   struct sh_atomic atomic, void *fetched, enum sh_net_mode mode);

/* Sends what is batched for `pe` now, because that PE is waiting for it. Does not wait. */
void sh_net_push(struct sh_net_context *context, int pe);

void sh_net_fence(struct sh_net_context *context);
void sh_net_quiet(struct sh_net_context *context);
void sh_net_quiet_pes(struct sh_net_context *context, const int *pes, size_t count);

/* For oshinfo: one line on each transport, and on which one `auto` takes. Opens no connection. */
void sh_net_describe(void (*print)(const char *name, const char *text));

#endif
