#include "tools/check/checksum.h"

#include "base/machine.h"
#include "tools/record/hash.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { LANES = 16 };

/* Fletcher's sums in independent lanes, which vectorise and so keep up with the copy itself. */
SH_VECTOR_CLONES static uint64_t checksum_rows(const unsigned char *bytes, size_t rows)
{
    typedef uint64_t lanes __attribute__((vector_size(32)));
    enum { VECTORS = LANES * sizeof(uint64_t) / sizeof(lanes) };
    lanes sums[VECTORS] = {0}, sums_of_sums[VECTORS] = {0};
    for (size_t row = 0; row < rows; row++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS; i++, bytes += sizeof(lanes)) {
            lanes words;
            memcpy(&words, bytes, sizeof words);
            /* Without the shift, changes to an even number of sign bits could cancel. */
            sums[i] += words ^ words >> 32;
            sums_of_sums[i] += sums[i];
        }
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < LANES; i++)
        hash = sh_hash_mix(hash, sums[i / 4][i % 4] * 3 + sums_of_sums[i / 4][i % 4] * 2);
    return hash;
}

uint64_t sh_checksum(const unsigned char *bytes, size_t size)
{
    size_t rows = size / (LANES * sizeof(uint64_t)), at = rows * LANES * sizeof(uint64_t);
    uint64_t hash = rows ? checksum_rows(bytes, rows) : 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = sh_hash_mix(hash, word);
    }
    for (; at < size; at++)
        hash = sh_hash_mix(hash, bytes[at]);
    return hash;
}

/* Freeing a buffer of any size may give its pages back. */
static bool is_mapped(const void *start, size_t bytes, struct sh_checked_range *known)
{
    struct sh_place place;
    size_t offset = (uintptr_t)start - known->start;
    if ((offset < known->bytes && bytes <= known->bytes - offset) ||
        sh_tools.runtime->locate(start, bytes, &place))
        return true;
    size_t page = sh_page_size(), slack = (uintptr_t)start % page;
    *known = (struct sh_checked_range){(uintptr_t)start - slack,
                                       (bytes + slack + page - 1) / page * page};
    return msync((char *)start - slack, known->bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

const char *sh_source_fate(const void *source, size_t bytes, uint64_t checksum,
                           struct sh_checked_range *mapped)
{
    if (!is_mapped(source, bytes, mapped))
        return "was freed";
    return sh_checksum(source, bytes) == checksum ? NULL : "changed";
}
