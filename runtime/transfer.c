#include "runtime/transfer.h"

#include "transports/engine/errand.h"

void *sh_pointer(const void *address, int pe)
{
    struct sh_place place;
    if ((unsigned)pe >= sh_space.npes)
        return NULL;
    if (sh_locate(address, 1, &place))
        return sh_mapped(place, 1, pe);
    struct sh_device_place on_device;
    if (sh_uses_device() && sh_device_locate(address, &on_device))
        return sh_device_mapped(on_device, pe);
    return sh_image_holds_constant(address, 1) ? (void *)address : NULL;
}

void sh_put_mapped(const void *dest, const void *source, size_t bytes, int pe, void *mapped)
{
    sh_local_copy(mapped, source, bytes);
    sh_announce(dest, bytes, pe);
}

void sh_get_mapped_followed(void *dest, const void *mapped, size_t bytes)
{
    sh_local_copy(dest, mapped, bytes);
    sh_after_get(mapped, bytes);
}

/* Whether a transfer involves device memory, and so has been done. */
#define WENT_BY_DEVICE(is_put, dest, source, strides, mode)             \
    (sh_uses_device() && sh_device_transfer(&(struct sh_transfer_call){ \
                             routine, context, is_put, dest, source, strides, pe, mode}))

static void put(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                const char *routine, enum sh_net_mode mode)
{
    if (!bytes) {
        sh_require_context(routine, context);
        return;
    }
    if (WENT_BY_DEVICE(true, dest, source, sh_one_block(bytes), mode))
        return;
    struct sh_reach target = sh_reach_to_write(routine, context, dest, bytes, pe);
    if (target.mapped)
        sh_put_mapped(dest, source, bytes, target.pe, target.mapped);
    else
        sh_net_put(context->net, target.pe, target.place, source, bytes, mode);
}

static void get(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                const char *routine, enum sh_net_mode mode)
{
    if (!bytes) {
        sh_require_context(routine, context);
        return;
    }
    if (WENT_BY_DEVICE(false, dest, source, sh_one_block(bytes), mode))
        return;
    struct sh_reach target = sh_reach_to_read(routine, context, source, bytes, pe);
    if (target.mapped)
        sh_get_mapped(dest, target.mapped, bytes);
    else if (mode == SH_NET_BLOCKING && sh_in_iteration())
        sh_errand_get(context->net, target.pe, dest, target.place, bytes);
    else
        sh_net_get(context->net, target.pe, dest, target.place, bytes, mode);
}

void sh_put_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine)
{
    put(dest, source, bytes, pe, context, routine, SH_NET_BLOCKING);
}

void sh_put_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine)
{
    put(dest, source, bytes, pe, context, routine, SH_NET_NONBLOCKING);
}

void sh_get_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine)
{
    get(dest, source, bytes, pe, context, routine, SH_NET_BLOCKING);
}

void sh_get_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine)
{
    get(dest, source, bytes, pe, context, routine, SH_NET_NONBLOCKING);
}

/* Out of line, so that the values of other scalars stay in their registers. */
static __attribute__((noinline)) void put_device_scalar(void *dest, uint64_t value, int pe,
                                                        size_t bytes, struct sh_context *context,
                                                        const char *routine)
{
    put(dest, &value, bytes, pe, context, routine, SH_NET_BLOCKING);
}

void sh_put_scalar_slowly(void *dest, uint64_t value, int pe, size_t bytes,
                          struct sh_context *context, const char *routine)
{
    if (sh_is_in_device_heap(dest)) {
        put_device_scalar(dest, value, pe, bytes, context, routine);
        return;
    }
    struct sh_reach target = sh_reach_to_write(routine, context, dest, bytes, pe);
    if (target.mapped)
        sh_put_mapped(dest, &value, bytes, target.pe, target.mapped);
    else
        sh_net_put_scalar(context->net, target.pe, target.place, value, bytes);
}

uint64_t sh_get_scalar_slowly(const void *source, int pe, size_t bytes, struct sh_context *context,
                              const char *routine)
{
    uint64_t value = 0;
    if (sh_is_in_device_heap(source)) {
        get(&value, source, bytes, pe, context, routine, SH_NET_BLOCKING);
        return value;
    }
    struct sh_reach target = sh_reach_to_read(routine, context, source, bytes, pe);
    if (target.mapped)
        sh_get_mapped(&value, target.mapped, bytes);
    else if (sh_in_iteration())
        return sh_errand_get_scalar(context->net, target.pe, target.place, bytes);
    else
        sh_net_get(context->net, target.pe, &value, target.place, bytes, SH_NET_BLOCKING);
    return value;
}

SH_INLINE struct sh_reach word_of(const char *routine, const struct sh_context *context,
                                  const void *word, struct sh_atomic atomic, int pe)
{
    struct sh_reach target = atomic.op == SH_ATOMIC_FETCH
                                 ? sh_reach_to_read(routine, context, word, atomic.width, pe)
                                 : sh_reach_to_write(routine, context, word, atomic.width, pe);
    if (SH_UNLIKELY((uintptr_t)word & (atomic.width - 1)))
        sh_die(routine, "address %p is misaligned for an atomic; align it to %u bytes", word,
               atomic.width);
    return target;
}

void sh_update_slowly(void *word, uint64_t value, int pe, unsigned code, struct sh_context *context,
                      const char *routine)
{
    struct sh_atomic atomic = sh_atomic_decode(code, value);
    struct sh_reach target = word_of(routine, context, word, atomic, pe);
    if (!target.mapped) {
        sh_net_atomic(context->net, target.pe, target.place, atomic, NULL, SH_NET_NONBLOCKING);
        return;
    }
    sh_local_atomic(target.mapped, atomic);
    sh_announce(word, atomic.width, target.pe);
}

SH_INLINE uint64_t fetch_mapped(void *word, struct sh_atomic atomic, struct sh_reach target)
{
    uint64_t value = sh_local_atomic(target.mapped, atomic);
    return sh_after_fetch(word, target.mapped, atomic, value, target.pe);
}

SH_INLINE uint64_t fetch_now(const char *routine, struct sh_context *context, void *word,
                             struct sh_atomic atomic, int pe)
{
    struct sh_reach target = word_of(routine, context, word, atomic, pe);
    sh_honour_fence(atomic);
    if (target.mapped)
        return fetch_mapped(word, atomic, target);
    if (sh_in_iteration())
        return sh_errand_fetch(context->net, target.pe, target.place, atomic);
    uint64_t fetched;
    sh_net_atomic(context->net, target.pe, target.place, atomic, &fetched, SH_NET_BLOCKING);
    return sh_word_read(&fetched, atomic.width);
}

uint64_t sh_fetch_slowly(void *word, uint64_t value, int pe, unsigned code,
                         struct sh_context *context, const char *routine)
{
    return fetch_now(routine, context, word, sh_atomic_decode(code, value), pe);
}

uint64_t sh_compare_swap_slowly(void *word, uint64_t compare, uint64_t value, int pe,
                                unsigned width, struct sh_context *context, const char *routine)
{
    struct sh_atomic atomic = {SH_ATOMIC_COMPARE_SWAP, width, value, compare};
    return fetch_now(routine, context, word, atomic, pe);
}

void sh_fetch_nbi(const char *routine, struct sh_context *context, void *fetched, void *word,
                  struct sh_atomic atomic, int pe)
{
    struct sh_reach target = word_of(routine, context, word, atomic, pe);
    sh_refuse_device(routine, "fetch", fetched);
    sh_honour_fence(atomic);
    if (target.mapped)
        sh_word_write(fetched, atomic.width, fetch_mapped(word, atomic, target));
    else
        sh_net_atomic(context->net, target.pe, target.place, atomic, fetched, SH_NET_NONBLOCKING);
}

void sh_notify(const char *routine, void *word, struct sh_atomic update, int pe)
{
    struct sh_reach target = word_of(routine, &sh_runtime_context, word, update, pe);
    if (target.mapped) {
        sh_local_atomic(target.mapped, update);
        sh_wake(pe);
        return;
    }
    sh_net_atomic(sh_runtime_context.net, pe, target.place, update, NULL, SH_NET_NONBLOCKING);
    sh_net_push(sh_runtime_context.net, pe);
}

void sh_put_signal(const char *routine, struct sh_context *context, void *dest, const void *source,
                   size_t bytes, uint64_t *signal, struct sh_atomic update, int pe,
                   enum sh_net_mode mode)
{
    struct sh_reach flag = word_of(routine, context, signal, update, pe);
    if (bytes && WENT_BY_DEVICE(true, dest, source, sh_one_block(bytes), SH_NET_BLOCKING)) {
        if (context->net) /* parts that are staged to host memory may be on their way */
            sh_net_quiet_pes(context->net, &flag.pe, 1);
        bytes = 0;
    }
    struct sh_reach data = bytes ? sh_reach_to_write(routine, context, dest, bytes, pe) : flag;
    if (!data.mapped && !flag.mapped) {
        sh_net_put_signal(context->net, flag.pe, data.place, source, bytes, flag.place, update,
                          mode);
        return;
    }
    if (!data.mapped) { /* the signal's store would overtake the network */
        sh_net_put(context->net, data.pe, data.place, source, bytes, mode);
        sh_net_quiet_pes(context->net, &data.pe, 1);
    } else if (bytes) {
        sh_put_mapped(dest, source, bytes, data.pe, data.mapped);
    }
    /* The update releases, and so does sending it, which orders it after the copy. */
    if (!flag.mapped) {
        sh_net_atomic(context->net, flag.pe, flag.place, update, NULL, SH_NET_NONBLOCKING);
        return;
    }
    sh_local_atomic(flag.mapped, update);
    if (context == &sh_runtime_context)
        sh_wake(flag.pe);
    else
        sh_announce(signal, sizeof *signal, flag.pe);
}

static size_t span_of(struct sh_strides strides, ptrdiff_t stride)
{
    return sh_span_of_blocks(strides.blocks, (size_t)stride, strides.block);
}

void sh_put_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe)
{
    if (!strides.blocks || !strides.block) {
        sh_require_context(routine, context);
        return;
    }
    if (WENT_BY_DEVICE(true, dest, source, strides, SH_NET_BLOCKING))
        return;
    size_t span = span_of(strides, strides.dest);
    struct sh_reach target = sh_reach_to_write(routine, context, dest, span, pe);
    if (!target.mapped) {
        sh_net_put_strided(context->net, target.pe, target.place, source, strides);
        return;
    }
    sh_local_copy_strided(target.mapped, source, strides);
    sh_announce(dest, span, target.pe);
}

void sh_get_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe)
{
    if (!strides.blocks || !strides.block) {
        sh_require_context(routine, context);
        return;
    }
    if (WENT_BY_DEVICE(false, dest, source, strides, SH_NET_BLOCKING))
        return;
    struct sh_reach target =
        sh_reach_to_read(routine, context, source, span_of(strides, strides.source), pe);
    if (!target.mapped) {
        sh_net_get_strided(context->net, target.pe, dest, target.place, strides);
        return;
    }
    sh_local_copy_strided(dest, target.mapped, strides);
    sh_after_get(target.mapped, strides.block * strides.blocks);
}

void sh_fence_network(struct sh_context *context)
{
    if (sh_state.partly_mapped) /* a later store to the same PE would overtake the network */
        sh_net_quiet(context->net);
    else
        sh_net_fence(context->net);
}

void sh_quiet_pes(const char *routine, struct sh_context *context, const int *pes, size_t count)
{
    enum { CHUNK = 64 };
    int world[CHUNK];
    sh_refuse_device(routine, "target_pes", count ? pes : NULL);
    sh_release_updates(context);
    sh_finish_device_copies(context, routine);
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t length = count - first < CHUNK ? count - first : CHUNK;
        for (size_t i = 0; i < length; i++)
            world[i] = sh_checked_world_pe(routine, context, pes[first + i]);
        if (context->net)
            sh_net_quiet_pes(context->net, world, length);
    }
    sh_cpu_complete_stores();
}
