/* What an iteration of shmemx_forall does in place of waiting for the network: it leaves a note,
 * and is suspended until errands.c has done what the note says. It takes no lock. */
#ifndef SH_TRANSPORTS_ENGINE_ERRAND_H
#define SH_TRANSPORTS_ENGINE_ERRAND_H

#include "base/iterations.h"
#include "transports/engine/net.h"

enum sh_errand_kind { SH_ERRAND_QUIET, SH_ERRAND_GET, SH_ERRAND_GET_SCALAR, SH_ERRAND_FETCH };

struct __attribute__((may_alias)) sh_errand {
    struct sh_net_context *context;
    int pe;
    uint8_t kind, segment, op, width;
    size_t offset;
    union {
        struct {
            uint64_t value, compare; /* the first bytes of `value` take the result */
        };
        struct {
            void *dest;
            size_t bytes;
        };
    };
};

_Static_assert(sizeof(struct sh_errand) <= sizeof((struct sh_iteration *)0)->note, "a note fits");

SH_INLINE struct sh_errand *sh_errand_of(struct sh_iteration *iteration)
{
    return (struct sh_errand *)iteration->note;
}

SH_INLINE struct sh_errand *sh_errand_begin(struct sh_net_context *context,
                                            enum sh_errand_kind kind, int pe, struct sh_place place)
{
    struct sh_errand *errand = sh_errand_of(sh_loop->running);
    errand->context = context;
    errand->pe = pe;
    errand->kind = (uint8_t)kind;
    errand->segment = (uint8_t)place.segment;
    errand->offset = place.offset;
    return errand;
}

SH_INLINE void sh_errand_quiet(struct sh_net_context *context)
{
    sh_errand_begin(context, SH_ERRAND_QUIET, 0, (struct sh_place){0});
    sh_iteration_suspend(sh_loop, SH_ON_ERRAND);
}

SH_INLINE void sh_errand_get(struct sh_net_context *context, int pe, void *dest,
                             struct sh_place source, size_t bytes)
{
    struct sh_errand *errand = sh_errand_begin(context, SH_ERRAND_GET, pe, source);
    errand->dest = dest;
    errand->bytes = bytes;
    sh_iteration_suspend(sh_loop, SH_ON_ERRAND);
}

/* The scalar is in the first bytes of the result. */
SH_INLINE uint64_t sh_errand_get_scalar(struct sh_net_context *context, int pe,
                                        struct sh_place source, size_t bytes)
{
    struct sh_errand *errand = sh_errand_begin(context, SH_ERRAND_GET_SCALAR, pe, source);
    errand->width = (uint8_t)bytes;
    sh_iteration_suspend(sh_loop, SH_ON_ERRAND);
    return errand->value;
}

SH_INLINE uint64_t sh_errand_fetch(struct sh_net_context *context, int pe, struct sh_place word,
                                   struct sh_atomic atomic)
{
    struct sh_errand *errand = sh_errand_begin(context, SH_ERRAND_FETCH, pe, word);
    errand->op = (uint8_t)atomic.op;
    errand->width = (uint8_t)atomic.width;
    errand->value = atomic.value;
    errand->compare = atomic.compare;
    sh_iteration_suspend(sh_loop, SH_ON_ERRAND);
    return sh_word_read(&errand->value, errand->width);
}

/* Whether this thread is in a round that will end by sending every batch. */
SH_INLINE bool sh_errands_are_due(void)
{
    return sh_in_iteration() && sh_loop->under_way > 1;
}

#endif
