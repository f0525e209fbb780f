/* Loads, stores and CPU atomics on mapped memory: the whole path between neighbours, and the last
 * step of a remote operation. With constant arguments each call folds to an instruction or two. */
#ifndef SH_TRANSPORTS_ENGINE_LOCAL_H
#define SH_TRANSPORTS_ENGINE_LOCAL_H

#include "base/copy.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum sh_atomic_op {
    SH_ATOMIC_FETCH,
    SH_ATOMIC_SET,
    SH_ATOMIC_SWAP,
    SH_ATOMIC_COMPARE_SWAP,
    SH_ATOMIC_ADD,
    SH_ATOMIC_AND,
    SH_ATOMIC_OR,
    SH_ATOMIC_XOR,
    SH_ATOMIC_OP_COUNT
};

/* An atomic operation on a word of 4 or 8 bytes. A narrow word uses the operands' low half. */
struct sh_atomic {
    enum sh_atomic_op op;
    unsigned width;
    uint64_t value;
    uint64_t compare;
};

/* An operation and a width in one register, to pass beside one operand. */
#define SH_ATOMIC_CODE(op, width) ((unsigned)(op) << 8 | (width))

SH_INLINE struct sh_atomic sh_atomic_decode(unsigned code, uint64_t value)
{
    return (struct sh_atomic){(enum sh_atomic_op)(code >> 8), code & 0xff, value, 0};
}

/* `blocks` runs of `block` bytes. All in bytes. */
struct sh_strides {
    ptrdiff_t dest;
    ptrdiff_t source;
    size_t block;
    size_t blocks;
};

/* Updates release and reads acquire, because programs use atomics as flags for other data. */
#define SH_LOCAL_ATOMIC(bits)                                                                    \
    SH_INLINE uint##bits##_t sh_local_atomic##bits(uint##bits##_t *word, enum sh_atomic_op op,   \
                                                   uint##bits##_t value, uint##bits##_t compare) \
    {                                                                                            \
        switch (op) {                                                                            \
        case SH_ATOMIC_SET:                                                                      \
            __atomic_store_n(word, value, __ATOMIC_RELEASE);                                     \
            return 0;                                                                            \
        case SH_ATOMIC_SWAP:                                                                     \
            return __atomic_exchange_n(word, value, __ATOMIC_ACQ_REL);                           \
        case SH_ATOMIC_COMPARE_SWAP:                                                             \
            __atomic_compare_exchange_n(word, &compare, value, false, __ATOMIC_ACQ_REL,          \
                                        __ATOMIC_ACQUIRE);                                       \
            return compare;                                                                      \
        case SH_ATOMIC_ADD:                                                                      \
            return __atomic_fetch_add(word, value, __ATOMIC_ACQ_REL);                            \
        case SH_ATOMIC_AND:                                                                      \
            return __atomic_fetch_and(word, value, __ATOMIC_ACQ_REL);                            \
        case SH_ATOMIC_OR:                                                                       \
            return __atomic_fetch_or(word, value, __ATOMIC_ACQ_REL);                             \
        case SH_ATOMIC_XOR:                                                                      \
            return __atomic_fetch_xor(word, value, __ATOMIC_ACQ_REL);                            \
        default:                                                                                 \
            return __atomic_load_n(word, __ATOMIC_ACQUIRE);                                      \
        }                                                                                        \
    }
SH_LOCAL_ATOMIC(32)
SH_LOCAL_ATOMIC(64)
#undef SH_LOCAL_ATOMIC

/* Returns the word's earlier value; 0 for SH_ATOMIC_SET. */
SH_INLINE uint64_t sh_local_atomic(void *word, struct sh_atomic atomic)
{
    if (atomic.width == sizeof(uint32_t))
        return sh_local_atomic32(word, atomic.op, (uint32_t)atomic.value, (uint32_t)atomic.compare);
    return sh_local_atomic64(word, atomic.op, atomic.value, atomic.compare);
}

/* Between a value of 4 or 8 bytes, of any type, and an operand. */
SH_INLINE uint64_t sh_word_read(const void *value, size_t width)
{
    uint32_t narrow;
    uint64_t wide;
    if (width == sizeof narrow) {
        memcpy(&narrow, value, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, value, sizeof wide);
    return wide;
}

SH_INLINE void sh_word_write(void *value, size_t width, uint64_t wide)
{
    uint32_t narrow = (uint32_t)wide;
    if (width == sizeof narrow)
        memcpy(value, &narrow, sizeof narrow);
    else
        memcpy(value, &wide, sizeof wide);
}

/* An aligned integer goes as one store that releases, since its owner may be waiting on it. The
 * ranges may overlap, as when a PE puts to itself. */
SH_INLINE void sh_local_copy(void *dest, const void *source, size_t bytes)
{
    if (bytes == 8 && (uintptr_t)dest % 8 == 0) {
        __atomic_store_n((uint64_t *)dest, sh_word_read(source, 8), __ATOMIC_RELEASE);
    } else if (bytes == 4 && (uintptr_t)dest % 4 == 0) {
        __atomic_store_n((uint32_t *)dest, (uint32_t)sh_word_read(source, 4), __ATOMIC_RELEASE);
    } else if (bytes == 2 && (uintptr_t)dest % 2 == 0) {
        uint16_t value;
        memcpy(&value, source, sizeof value);
        __atomic_store_n((uint16_t *)dest, value, __ATOMIC_RELEASE);
    } else {
        sh_copy(dest, source, bytes);
    }
}

/* Each member starts at the first byte, in either byte order. */
union sh_element {
    uint64_t of8;
    uint32_t of4;
    uint16_t of2;
    uint8_t of1;
};

/* The store of a p and the load of a g, for a constant size. They are atomic up to a word, since
 * another thread, such as the network's, may be at the same element. */
SH_INLINE void sh_local_store_element(void *dest, const void *value, size_t bytes)
{
    union sh_element element = {0};
    memcpy(&element, value, bytes < sizeof element ? bytes : sizeof element);
    if (bytes == 8)
        __atomic_store_n((uint64_t *)dest, element.of8, __ATOMIC_RELAXED);
    else if (bytes == 4)
        __atomic_store_n((uint32_t *)dest, element.of4, __ATOMIC_RELAXED);
    else if (bytes == 2)
        __atomic_store_n((uint16_t *)dest, element.of2, __ATOMIC_RELAXED);
    else if (bytes == 1)
        __atomic_store_n((uint8_t *)dest, element.of1, __ATOMIC_RELAXED);
    else
        memcpy(dest, value, bytes);
}

/* The element is in the first bytes of the result. */
SH_INLINE uint64_t sh_local_load_element(const void *source, size_t bytes)
{
    union sh_element element = {0};
    if (bytes == 8)
        element.of8 = __atomic_load_n((const uint64_t *)source, __ATOMIC_RELAXED);
    else if (bytes == 4)
        element.of4 = __atomic_load_n((const uint32_t *)source, __ATOMIC_RELAXED);
    else if (bytes == 2)
        element.of2 = __atomic_load_n((const uint16_t *)source, __ATOMIC_RELAXED);
    else
        element.of1 = __atomic_load_n((const uint8_t *)source, __ATOMIC_RELAXED);
    return element.of8;
}

SH_INLINE void sh_local_copy_blocks(char *dest, const char *source, struct sh_strides strides,
                                    size_t block)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)strides.blocks; i++)
        sh_copy(dest + i * strides.dest, source + i * strides.source, block);
}

static inline void sh_local_copy_strided(void *dest, const void *source, struct sh_strides strides)
{
    if (strides.dest == (ptrdiff_t)strides.block && strides.source == strides.dest) {
        sh_copy(dest, source, strides.block * strides.blocks);
        return;
    }
    switch (strides.block) { /* a loop per constant size, so that no element costs a call */
    case 1:
        sh_local_copy_blocks(dest, source, strides, 1);
        break;
    case 2:
        sh_local_copy_blocks(dest, source, strides, 2);
        break;
    case 4:
        sh_local_copy_blocks(dest, source, strides, 4);
        break;
    case 8:
        sh_local_copy_blocks(dest, source, strides, 8);
        break;
    case 16:
        sh_local_copy_blocks(dest, source, strides, 16);
        break;
    default:
        sh_local_copy_blocks(dest, source, strides, strides.block);
    }
}

#endif
