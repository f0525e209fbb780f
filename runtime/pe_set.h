#ifndef SH_RUNTIME_PE_SET_H
#define SH_RUNTIME_PE_SET_H

#include "base/cpu.h"

/* World PEs start, start + stride and so on: the shape of every team and active set but
 * SHMEM_TEAM_SHARED under an irregular placement, which lists its members instead. */
struct sh_pe_set {
    int start;
    int stride;
    int size;
    const int *list; /* if not NULL, start and stride index this list of world PEs */
};

/* The world PE of a member, or -1 if `index` is outside the set. */
SH_INLINE int sh_pe_set_at(const struct sh_pe_set *set, int index)
{
    if (SH_UNLIKELY((unsigned)index >= (unsigned)set->size))
        return -1;
    int position = set->start + index * set->stride;
    return SH_UNLIKELY(set->list) ? set->list[position] : position;
}

#endif
