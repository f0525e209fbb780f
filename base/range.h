/* Half-open ranges of offsets or addresses. */
#ifndef SH_BASE_RANGE_H
#define SH_BASE_RANGE_H

#include <stddef.h>

#define SH_MIB ((size_t)1 << 20)

/* Empty unless start < end. */
struct sh_range {
    size_t start, end;
};

static inline size_t sh_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t sh_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Units are powers of two. */
static inline size_t sh_round_down(size_t value, size_t unit)
{
    return value & ~(unit - 1);
}

static inline size_t sh_round_up(size_t value, size_t unit)
{
    return sh_round_down(value + unit - 1, unit);
}

static inline size_t sh_range_size(struct sh_range range)
{
    return range.start < range.end ? range.end - range.start : 0;
}

static inline struct sh_range sh_range_overlap(struct sh_range a, struct sh_range b)
{
    return (struct sh_range){sh_max(a.start, b.start), sh_min(a.end, b.end)};
}

/* The whole units within the range. */
static inline struct sh_range sh_range_inward(struct sh_range range, size_t unit)
{
    return (struct sh_range){sh_round_up(range.start, unit), sh_round_down(range.end, unit)};
}

/* The units that the range touches. */
static inline struct sh_range sh_range_outward(struct sh_range range, size_t unit)
{
    return (struct sh_range){sh_round_down(range.start, unit), sh_round_up(range.end, unit)};
}

/* For sorting ranges that are not empty. Those that overlap are equal. */
static inline int sh_range_compare(struct sh_range a, struct sh_range b)
{
    return (a.start >= b.end) - (a.end <= b.start);
}

#endif
