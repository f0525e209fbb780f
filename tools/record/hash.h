/* Hashes that are the same on every PE. They guard against mistakes, not against attack. */
#ifndef SH_TOOLS_RECORD_HASH_H
#define SH_TOOLS_RECORD_HASH_H

#include <stdint.h>

static inline uint64_t sh_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 31 + value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* `text` may be NULL. */
static inline uint64_t sh_hash_text(const char *text)
{
    uint64_t hash = 0;
    while (text && *text)
        hash = hash * 131 + (unsigned char)*text++;
    return hash;
}

#endif
