/* Where the adapter needs no CPU at the target, a small put or get that comes by itself is an RDMA
 * transfer. All calls need the port's lock, and may drop it meanwhile. */
#ifndef SH_TRANSPORTS_ENGINE_LONE_H
#define SH_TRANSPORTS_ENGINE_LONE_H

#include "transports/engine/context.h"
#include "transports/engine/net.h"

/* The checks that spare a stream the call below. */
SH_INLINE bool sh_lone_is_possible(const struct sh_net_context *context)
{
    return SH_UNLIKELY(context->may_go_alone) && !context->port->stream.is_on &&
           !context->in_session;
}

/* Does a whole operation, or returns false if it is one for a batch. */
bool sh_lone_try(struct sh_net_context *context, int pe, enum sh_work_kind kind, void *local,
                 struct sh_place remote, size_t bytes, enum sh_net_mode mode);

void sh_lone_settle_slowly(struct sh_net_context *context, int pe, struct sh_path path);

/* Call before any other operation on `pe`, so that it cannot overtake the lone ones. */
SH_INLINE void sh_lone_settle(struct sh_net_context *context, int pe, struct sh_path path)
{
    if (SH_UNLIKELY(context->port->lone.under_way))
        sh_lone_settle_slowly(context, pe, path);
}

#endif
