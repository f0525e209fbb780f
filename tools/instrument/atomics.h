/* The language's atomic operations, which the compiler leaves to these functions. They synchronise,
 * and are no accesses that could race. */
#ifndef SH_TOOLS_INSTRUMENT_ATOMICS_H
#define SH_TOOLS_INSTRUMENT_ATOMICS_H

#include "tools/instrument/hooks.h"

/* `order` is a memory order, as in __ATOMIC_RELAXED. */
SH_HIDDEN void sh_before_atomic_write(const volatile void *word, int order);
SH_HIDDEN void sh_after_atomic_read(const volatile void *word, int order);

/* clang-format off */
#define SH_ATOMIC_UPDATE(bits, T, name, builtin) \
    SH_HOOK(T, __tsan_atomic##bits##_##name, (volatile T *word, T value, int order)) \
    { \
        sh_before_atomic_write(word, order); \
        T found = builtin(word, value, __ATOMIC_SEQ_CST); \
        sh_after_atomic_read(word, order); \
        return found; \
    }

#define SH_ATOMIC_COMPARE(bits, T, name) \
    SH_HOOK(int, __tsan_atomic##bits##_##name, \
            (volatile T *word, T *expected, T value, int order, int failure_order)) \
    { \
        sh_before_atomic_write(word, order); \
        bool is_swapped = __atomic_compare_exchange_n(word, expected, value, false, \
                                                      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        sh_after_atomic_read(word, is_swapped ? order : failure_order); \
        return is_swapped; \
    }

#define SH_ATOMIC_HOOKS(bits, T) \
    SH_HOOK(T, __tsan_atomic##bits##_load, (const volatile T *word, int order)) \
    { \
        T found = __atomic_load_n(word, __ATOMIC_SEQ_CST); \
        sh_after_atomic_read(word, order); \
        return found; \
    } \
    SH_HOOK(void, __tsan_atomic##bits##_store, (volatile T *word, T value, int order)) \
    { \
        sh_before_atomic_write(word, order); \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST); \
    } \
    SH_ATOMIC_UPDATE(bits, T, exchange, __atomic_exchange_n) \
    SH_ATOMIC_UPDATE(bits, T, fetch_add, __atomic_fetch_add) \
    SH_ATOMIC_UPDATE(bits, T, fetch_sub, __atomic_fetch_sub) \
    SH_ATOMIC_UPDATE(bits, T, fetch_and, __atomic_fetch_and) \
    SH_ATOMIC_UPDATE(bits, T, fetch_or, __atomic_fetch_or) \
    SH_ATOMIC_UPDATE(bits, T, fetch_xor, __atomic_fetch_xor) \
    SH_ATOMIC_UPDATE(bits, T, fetch_nand, __atomic_fetch_nand) \
    SH_ATOMIC_COMPARE(bits, T, compare_exchange_strong) \
    SH_ATOMIC_COMPARE(bits, T, compare_exchange_weak) \
    SH_HOOK(T, __tsan_atomic##bits##_compare_exchange_val, \
            (volatile T *word, T expected, T value, int order, int failure_order)) \
    { \
        __tsan_atomic##bits##_compare_exchange_strong(word, &expected, value, order, failure_order); \
        return expected; \
    }
/* clang-format on */

#endif
