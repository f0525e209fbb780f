/* Seeded choices that every PE makes alike, and data that every PE can work out for any other. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 29) * 0xd1342543de82ef95;
    return value ^ value >> 32;
}

/* From 0 to `limit` - 1. */
static inline int draw(uint64_t *state, int limit)
{
    return (int)(scramble(++*state) % (uint64_t)limit);
}

#endif
