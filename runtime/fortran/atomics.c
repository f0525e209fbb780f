/* Atomic memory operations. */
#include "runtime/fortran/entry.h"
#include "runtime/transfer.h"

#define BITS(operand) sh_word_read(operand, sizeof *operand)
#define OPERATION(op, T, value, compare) \
    ((struct sh_atomic){SH_ATOMIC_##op, sizeof(T), value, compare})

#define UPDATE(op, T, value) \
    sh_update(routine, &sh_default_context, dest, OPERATION(op, T, value, 0), *pe)
#define RETURN_FETCHED(op, T, word, value, compare)                                           \
    T fetched;                                                                                \
    sh_word_write(                                                                            \
        &fetched, sizeof(T),                                                                  \
        sh_fetch(routine, &sh_default_context, word, OPERATION(op, T, value, compare), *pe)); \
    return fetched

#define BODY_fetch(T) RETURN_FETCHED(FETCH, T, source, 0, 0)
#define BODY_set(T) UPDATE(SET, T, BITS(value))
#define BODY_swap(T) RETURN_FETCHED(SWAP, T, dest, BITS(value), 0)
#define BODY_cswap(T) RETURN_FETCHED(COMPARE_SWAP, T, dest, BITS(value), BITS(cond))
#define BODY_finc(T) RETURN_FETCHED(ADD, T, dest, 1, 0)
#define BODY_inc(T) UPDATE(ADD, T, 1)
#define BODY_fadd(T) RETURN_FETCHED(ADD, T, dest, BITS(value), 0)
#define BODY_add(T) UPDATE(ADD, T, BITS(value))

SH_FORTRAN_ATOMICS(SH_FORTRAN_ENTRY)
