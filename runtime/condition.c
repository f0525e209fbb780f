#include "runtime/condition.h"

#include "base/polling.h"
#include "base/wait.h"
#include "runtime/transfer.h"

#define ENDED_ON_RETURN __attribute__((cleanup(sh_wait_end)))

/* Acquires, so that later reads see what the writer fenced before this word. */
SH_INLINE uint64_t load(const void *array, size_t index, unsigned width)
{
    if (width == sizeof(uint64_t))
        return __atomic_load_n((const uint64_t *)array + index, __ATOMIC_ACQUIRE);
    if (width == sizeof(uint32_t))
        return __atomic_load_n((const uint32_t *)array + index, __ATOMIC_ACQUIRE);
    return __atomic_load_n((const uint16_t *)array + index, __ATOMIC_ACQUIRE);
}

SH_INLINE bool compares(const struct sh_conditions *c, uint64_t variable, uint64_t value)
{
    enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
    static const unsigned char accepted[] = {
        [SHMEM_CMP_EQ] = EQUAL, [SHMEM_CMP_NE] = BELOW | ABOVE,
        [SHMEM_CMP_GT] = ABOVE, [SHMEM_CMP_GE] = ABOVE | EQUAL,
        [SHMEM_CMP_LT] = BELOW, [SHMEM_CMP_LE] = BELOW | EQUAL};
    /* With its sign bit flipped, a signed number sorts as an unsigned one. */
    uint64_t flip = (uint64_t)c->is_signed << (8 * c->width - 1);
    variable ^= flip;
    value ^= flip;
    return accepted[c->cmp] & (BELOW << ((variable >= value) + (variable > value)));
}

SH_INLINE bool holds(const struct sh_conditions *c, size_t index)
{
    return compares(c, load(c->variables, index, c->width),
                    load(c->values, c->value_each ? index : 0, c->width));
}

SH_INLINE bool is_excluded(const struct sh_conditions *c, size_t index)
{
    return c->excluded && c->excluded[index];
}

static __attribute__((cold)) bool is_any_included(const struct sh_conditions *c)
{
    for (size_t i = 0; i < c->count; i++) {
        if (!is_excluded(c, i))
            return true;
    }
    return false;
}

static __attribute__((noinline)) void refuse_device(const struct sh_conditions *c)
{
    if (!c->count)
        return;
    sh_refuse_device(c->routine, "the variable", c->variables);
    sh_refuse_device(c->routine, "status", c->excluded);
    if (c->value_each)
        sh_refuse_device(c->routine, "cmp_values", c->values);
}

SH_INLINE struct sh_wait begin(const struct sh_conditions *c)
{
    sh_require_init(c->routine);
    if (sh_uses_device())
        refuse_device(c);
    if (SH_UNLIKELY(c->cmp < SHMEM_CMP_EQ || c->cmp > SHMEM_CMP_LE) && is_any_included(c))
        sh_die(c->routine, "%d is no comparison; use SHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE",
               c->cmp);
    if (SH_UNLIKELY(!c->variables && c->count))
        sh_require_symmetric(c->routine, NULL, c->width);
    return sh_wait_for(c->routine, SH_WAIT_ANY_PE);
}

/* After a look that found nothing. Returns whether to look again. */
SH_INLINE bool persist(const struct sh_conditions *c, struct sh_wait *wait)
{
    /* Or no PE could ever change it. */
    struct sh_place place = sh_require_symmetric(c->routine, c->variables, 1);
    sh_contexts_release_updates(); /* the answer may depend on them */
    if (c->block)
        sh_wait_pause_on(wait, sh_numbers_of(place, c->count * c->width));
    else
        sh_polling_after_failed_test();
    return c->block;
}

bool sh_condition_one(const struct sh_conditions *c, uint64_t *seen)
{
    struct sh_wait wait ENDED_ON_RETURN = begin(c);
    uint64_t value = load(c->values, 0, c->width), variable;
    while (!compares(c, variable = load(c->variables, 0, c->width), value)) {
        if (!persist(c, &wait))
            return false;
    }
    if (seen)
        *seen = variable;
    return true;
}

bool sh_conditions_all(const struct sh_conditions *c)
{
    struct sh_wait wait ENDED_ON_RETURN = begin(c);
    for (size_t i = 0; i < c->count; i++) {
        while (!is_excluded(c, i) && !holds(c, i)) {
            if (!persist(c, &wait))
                return false;
        }
    }
    return true;
}

/* A random start is fair to every array. A shared cursor could starve an element when calls on
 * several arrays alternate. */
static size_t random_index(size_t count)
{
    static _Thread_local uint64_t state;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return count ? (size_t)(state >> 24) % count : 0;
}

size_t sh_conditions_any(const struct sh_conditions *c)
{
    struct sh_wait wait ENDED_ON_RETURN = begin(c);
    size_t index = random_index(c->count);
    bool any_included = false;
    do {
        for (size_t i = 0; i < c->count; i++, index = index + 1 < c->count ? index + 1 : 0) {
            if (is_excluded(c, index))
                continue;
            if (holds(c, index))
                return index;
            any_included = true;
        }
    } while (any_included && persist(c, &wait));
    return SIZE_MAX;
}

size_t sh_conditions_some(const struct sh_conditions *c, size_t *indices)
{
    struct sh_wait wait ENDED_ON_RETURN = begin(c);
    size_t found = 0;
    sh_refuse_device(c->routine, "indices", c->count ? indices : NULL);
    bool any_included = false;
    do {
        for (size_t i = 0; i < c->count; i++) {
            if (is_excluded(c, i))
                continue;
            if (holds(c, i))
                indices[found++] = i;
            any_included = true;
        }
    } while (!found && any_included && persist(c, &wait));
    return found;
}
