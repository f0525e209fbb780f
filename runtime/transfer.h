/* Puts, gets and atomics on a context: the one place that chooses between mapped memory and the
 * network. `pe` is numbered within the context's team. Each operation is a short inline path with
 * one exit to a slow routine, which also diagnoses bad arguments in the name of `routine`. */
#ifndef SH_RUNTIME_TRANSFER_H
#define SH_RUNTIME_TRANSFER_H

#include "memheap/space.h"
#include "runtime/announce.h"
#include "runtime/context.h"
#include "runtime/device_transfer.h"
#include "runtime/target.h"
#include "runtime/update_queue.h"
#include "transports/engine/local.h"
#include "transports/engine/net.h"

/* The slow routines take their arguments in the public routines' order, to save moving them. */
void sh_put_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine);
void sh_put_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine);
void sh_get_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine);
void sh_get_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine);
void sh_put_scalar_slowly(void *dest, uint64_t value, int pe, size_t bytes,
                          struct sh_context *context, const char *routine);
uint64_t sh_get_scalar_slowly(const void *source, int pe, size_t bytes, struct sh_context *context,
                              const char *routine);

void sh_update_slowly(void *word, uint64_t value, int pe, unsigned code, struct sh_context *context,
                      const char *routine);
uint64_t sh_fetch_slowly(void *word, uint64_t value, int pe, unsigned code,
                         struct sh_context *context, const char *routine);
uint64_t sh_compare_swap_slowly(void *word, uint64_t compare, uint64_t value, int pe,
                                unsigned width, struct sh_context *context, const char *routine);

/* A fetching atomic whose result may arrive as late as the next quiet. */
void sh_fetch_nbi(const char *routine, struct sh_context *context, void *fetched, void *word,
                  struct sh_atomic atomic, int pe);

/* `update` reaches `signal` after the data has reached `dest`. `bytes` may be 0. */
void sh_put_signal(const char *routine, struct sh_context *context, void *dest, const void *source,
                   size_t bytes, uint64_t *signal, struct sh_atomic update, int pe,
                   enum sh_net_mode mode);

/* Strides are at least one block long. */
void sh_put_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe);
void sh_get_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe);

/* An update on the runtime's context that world PE `pe` is waiting for, so it leaves at once. */
void sh_notify(const char *routine, void *word, struct sh_atomic update, int pe);

/* Quiet for the listed PEs only. */
void sh_quiet_pes(const char *routine, struct sh_context *context, const int *pes, size_t count);

/* This PE's mapping of a symmetric address on a world PE, or NULL. Never fails. That of device
 * memory is a device pointer. */
void *sh_pointer(const void *address, int pe);

/* Outside the job if `pe` is outside the context's team. */
SH_INLINE int sh_world_pe(const struct sh_context *context, int pe)
{
    return context == &sh_default_context ? pe : sh_pe_set_at(&context->members, pe);
}

/* `pe` is a world PE. Out of line, so that the routines that end with it need no frame. */
void sh_put_mapped(const void *dest, const void *source, size_t bytes, int pe, void *mapped);

void sh_get_mapped_followed(void *dest, const void *mapped, size_t bytes);

SH_INLINE void sh_get_mapped(void *dest, const void *mapped, size_t bytes)
{
    if (SH_UNLIKELY(sh_wait_follows_reads))
        sh_get_mapped_followed(dest, mapped, bytes);
    else
        sh_local_copy(dest, mapped, bytes);
}

SH_INLINE void sh_put(const char *routine, struct sh_context *context, void *dest,
                      const void *source, size_t bytes, int pe, enum sh_net_mode mode)
{
    void *mapped;
    int world = sh_world_pe(context, pe);
    if (SH_LIKELY(bytes && sh_direct_for_copy(dest, bytes, world, &mapped)))
        sh_put_mapped(dest, source, bytes, world, mapped);
    else if (mode == SH_NET_BLOCKING)
        sh_put_slowly(dest, source, bytes, pe, context, routine);
    else
        sh_put_nbi_slowly(dest, source, bytes, pe, context, routine);
}

SH_INLINE void sh_get(const char *routine, struct sh_context *context, void *dest,
                      const void *source, size_t bytes, int pe, enum sh_net_mode mode)
{
    void *mapped;
    if (SH_LIKELY(bytes && sh_direct_for_copy(source, bytes, sh_world_pe(context, pe), &mapped)))
        sh_get_mapped(dest, mapped, bytes);
    else if (mode == SH_NET_BLOCKING)
        sh_get_slowly(dest, source, bytes, pe, context, routine);
    else
        sh_get_nbi_slowly(dest, source, bytes, pe, context, routine);
}

/* The put and get of one aligned element of constant size. It travels in a register. */
SH_INLINE void sh_put_scalar(const char *routine, struct sh_context *context, void *dest,
                             const void *value, size_t bytes, int pe)
{
    void *mapped;
    uint64_t word = 0;
    int world = sh_world_pe(context, pe);
    if (SH_LIKELY(sh_direct(dest, 1, world, &mapped))) {
        sh_local_store_element(mapped, value, bytes);
        sh_announce(dest, bytes, world);
    } else if (bytes <= sizeof word) {
        memcpy(&word, value, bytes);
        sh_put_scalar_slowly(dest, word, pe, bytes, context, routine);
    } else {
        sh_put_slowly(dest, value, bytes, pe, context, routine);
    }
}

SH_INLINE void sh_get_scalar(const char *routine, struct sh_context *context, void *value,
                             const void *source, size_t bytes, int pe)
{
    void *mapped;
    uint64_t word = 0;
    if (bytes > sizeof word) {
        sh_get(routine, context, value, source, bytes, pe, SH_NET_BLOCKING);
        return;
    }
    if (SH_LIKELY(sh_direct(source, 1, sh_world_pe(context, pe), &mapped))) {
        word = sh_after_read(mapped, sh_local_load_element(mapped, bytes));
    } else {
        word = sh_get_scalar_slowly(source, pe, bytes, context, routine);
    }
    memcpy(value, &word, bytes);
}

SH_INLINE struct sh_update_queue *sh_delayed_updates(struct sh_context *context)
{
    /* Acquire, to see the queue as the thread that started the session made it. */
    return atomic_load_explicit(&context->delayed, memory_order_acquire);
}

/* An atomic that returns nothing. */
SH_INLINE void sh_update(const char *routine, struct sh_context *context, void *word,
                         struct sh_atomic atomic, int pe)
{
    void *mapped;
    unsigned code = SH_ATOMIC_CODE(atomic.op, atomic.width);
    int world = sh_world_pe(context, pe);
    if (SH_UNLIKELY(!sh_direct(word, 1, world, &mapped))) {
        sh_update_slowly(word, atomic.value, pe, code, context, routine);
        return;
    }
    struct sh_update_queue *queue = sh_delayed_updates(context);
    if (SH_LIKELY(!queue)) {
        sh_local_atomic(mapped, atomic);
        sh_announce(word, atomic.width, world);
    } else {
        sh_update_queue_add(mapped, atomic.value, world, code, queue);
    }
}

/* A fence also keeps a later atomic fetch behind this thread's earlier stores. Waiting for them in
 * the fence would stall every put, fence and flag, so the fetch does it. Other atomics store, and
 * need no more than the fence has done. */
SH_INLINE void sh_honour_fence(struct sh_atomic atomic)
{
    if (atomic.op == SH_ATOMIC_FETCH && sh_fence_is_owed) {
        sh_fence_is_owed = false;
        sh_cpu_complete_stores();
    }
}

/* An atomic that returns the word's earlier value. */
SH_INLINE uint64_t sh_fetch(const char *routine, struct sh_context *context, void *word,
                            struct sh_atomic atomic, int pe)
{
    void *mapped;
    sh_honour_fence(atomic);
    int world = sh_world_pe(context, pe);
    if (SH_LIKELY(sh_direct(word, 1, world, &mapped)))
        return sh_after_fetch(word, mapped, atomic, sh_local_atomic(mapped, atomic), world);
    if (atomic.op == SH_ATOMIC_COMPARE_SWAP)
        return sh_compare_swap_slowly(word, atomic.compare, atomic.value, pe, atomic.width, context,
                                      routine);
    return sh_fetch_slowly(word, atomic.value, pe, SH_ATOMIC_CODE(atomic.op, atomic.width), context,
                           routine);
}

SH_INLINE void sh_release_updates(struct sh_context *context)
{
    struct sh_update_queue *queue = sh_delayed_updates(context);
    if (SH_UNLIKELY(queue))
        sh_update_queue_drain(queue);
}

/* The GPU's copies are in no order with the CPU's stores, so a fence too has to wait for them. */
SH_INLINE void sh_finish_device_copies(struct sh_context *context, const char *routine)
{
    if (SH_UNLIKELY(atomic_load_explicit(&context->has_device_copies, memory_order_relaxed)))
        sh_device_copies_finish(routine);
}

void sh_fence_network(struct sh_context *context);

SH_INLINE void sh_fence(struct sh_context *context)
{
    sh_release_updates(context);
    sh_finish_device_copies(context, "fence");
    sh_cpu_order_stores();
    sh_fence_is_owed = true;
    if (SH_UNLIKELY(context->net))
        sh_fence_network(context);
}

/* Quiet without the CPU's fence, for a barrier whose own release stores publish everything. */
SH_INLINE void sh_drain(struct sh_context *context)
{
    sh_release_updates(context);
    sh_finish_device_copies(context, "quiet");
    if (SH_UNLIKELY(context->net))
        sh_net_quiet(context->net);
}

SH_INLINE void sh_quiet(struct sh_context *context)
{
    sh_drain(context);
    sh_cpu_complete_stores();
}

#endif
