/* The Fortran interface. Its calls reach the tools as C's do, under their own names. */
#include "runtime/fortran/routines.h"
#include "tools/record/blocks.h"
#include "tools/wrap/wrap.h"

/* clang-format off */
#define REAL(function) \
    ((__typeof__(&function##_))atomic_load_explicit(&routine.real, memory_order_relaxed))

/* As SH_WRAP, with `afterwards` to tell the tools that the call has ended. */
#define WRAP(...) WRAP_EXPANDED(__VA_ARGS__)
#define WRAP_EXPANDED(result, function, signature, arguments, afterwards, shortcut, traits, ...) \
    SH_FORTRAN(result, function, signature) \
    { \
        static struct sh_routine routine = { \
            .name = #function, .parameters = #arguments, .is_fortran = true, \
            .has_result = SH_HAS_RESULT(result), SH_UNWRAP traits}; \
        struct sh_call call = SH_THIS_CALL(__VA_ARGS__); \
        struct sh_thread *thread = sh_dispatch_begin(&call); \
        SH_CALL_FOR(result)(result, REAL(function) arguments, afterwards) \
    }
#define END sh_dispatch_end(&call, thread, returned)
#define ROW(result, function, signature, arguments, generic, T) \
    WRAP(result, function, signature, arguments, END, AS_##generic(T))

/* The traits and the call's fields, by generic name. libshmem refuses a negative count. */
#define COUNT(number) .count = *number < 0 ? 0 : (size_t)*number
#define TARGET .ctx = SHMEM_CTX_DEFAULT, .pe = *pe
#define WORLD .team = SHMEM_TEAM_WORLD
#define STRIDES .dest_stride = *dst, .source_stride = *sst, .block = 1

#define BLOCK .dest = dest, .source = source, COUNT(nelems), TARGET
#define TRANSFER(kind, T) SH_TRAITS(kind, sizeof(T)), BLOCK
#define AS_put(T) TRANSFER(PUT, T)
#define AS_put_nbi(T) TRANSFER(PUT_NBI, T)
#define AS_get(T) TRANSFER(GET, T)
#define AS_get_nbi(T) SH_TRAITS_AND(GET, sizeof(T), .is_nonblocking = true), BLOCK
#define AS_iput(T) AS_put(T), SH_DETAILS(STRIDES)
#define AS_iget(T) AS_get(T), SH_DETAILS(STRIDES)
SH_FORTRAN_TRANSFERS(ROW)

#define ON_WORD(kind, T) SH_TRAITS_AND(kind, sizeof(T), .type = SH_TYPE_OF((T)0))
#define AS_fetch(T) ON_WORD(ATOMIC, T), .source = source, .count = 1, TARGET
#define AS_set(T) ON_WORD(ATOMIC, T), .dest = dest, .count = 1, TARGET
#define AS_swap AS_set
#define AS_cswap AS_set
#define AS_finc AS_set
#define AS_inc AS_set
#define AS_fadd AS_set
#define AS_add AS_set
SH_FORTRAN_ATOMICS(ROW)

#define WAIT(T, operator) ON_WORD(WAIT, T), .dest = ivar, .count = 1, \
    SH_DETAILS(.comparison = operator, .is_signed = true, .values = &(T){*cmp_value})
#define AS_wait(T) WAIT(T, SHMEM_CMP_NE)
#define AS_wait_until(T) WAIT(T, *cmp)
#define AS_fence(T) SH_TRAITS(FENCE, 0), .ctx = SHMEM_CTX_DEFAULT
#define AS_quiet(T) SH_TRAITS(QUIET, 0), .ctx = SHMEM_CTX_DEFAULT
SH_FORTRAN_WAITS(ROW)

#define AS_set_lock(T) SH_TRAITS(SET_LOCK, 0), .dest = lock
#define AS_test_lock(T) SH_TRAITS(TEST_LOCK, 0), .dest = lock
#define AS_clear_lock(T) SH_TRAITS(CLEAR_LOCK, 0), .dest = lock
SH_FORTRAN_LOCKS(ROW)

#define AS_me(T) SH_TRAITS(LOCAL, 0)
#define AS_npes AS_me
#define AS_pe_accessible(T) SH_TRAITS(LOCAL, 0), .pe = *pe
#define AS_addr_accessible AS_pe_accessible
#define AS_ptr(T) SH_TRAITS(LOCAL, 0), .dest = dest, .pe = *pe
SH_FORTRAN_QUERIES(ROW)

/* These may be called at any time, and give the tools nothing to see. */
#define FORWARD(result, function, signature, arguments, ...) \
    SH_FORTRAN(result, function, signature) \
    { \
        static struct sh_routine routine = {.name = #function, .is_fortran = true}; \
        sh_lookup_once(&routine); \
        REAL(function) arguments; \
    }
SH_FORTRAN_CACHES(FORWARD)
FORWARD(void, shmem_info_get_version, (sh_integer *major, sh_integer *minor), (major, minor), none)
FORWARD(void, shmem_info_get_name, (char *name, size_t length), (name, length), none)

#define ACTIVE_SET .start = *PE_start, .stride = *logPE_stride, .size = *PE_size, \
    .psync = pSync, .psync_length = SH_FORTRAN_SYNC_SIZE
#define DATA(kind, T, word, number) \
    SH_COLLECTIVE(kind, sizeof(T), word), .dest = dest, .source = source, COUNT(number)
#define AS_barrier(T) SH_COLLECTIVE(BARRIER, 0, barrier), SH_DETAILS(ACTIVE_SET)
#define AS_broadcast(T) DATA(BROADCAST, T, broadcast, nelems), .pe = *PE_root, SH_DETAILS(ACTIVE_SET)
#define AS_collect(T) DATA(COLLECT, T, collect, nelems), SH_DETAILS(ACTIVE_SET)
#define AS_fcollect(T) DATA(FCOLLECT, T, fcollect, nelems), SH_DETAILS(ACTIVE_SET)
#define AS_alltoall(T) DATA(ALLTOALL, T, alltoall, nelems), SH_DETAILS(ACTIVE_SET)
#define AS_alltoalls(T) DATA(ALLTOALL, T, alltoalls, nelems), SH_DETAILS(STRIDES, ACTIVE_SET)
SH_FORTRAN_COLLECTIVES(ROW)

#define REDUCTION(result, function, signature, arguments, operation, T) \
    WRAP(result, function, signature, arguments, END, \
         DATA(REDUCE, T, operation##_to_all, nreduce), SH_DETAILS(ACTIVE_SET, .work = pWrk))
SH_FORTRAN_REDUCTIONS(REDUCTION)

WRAP(void, shmem_init, (void), (), END, SH_TRAITS(INIT, 0))
WRAP(void, start_pes, (const sh_integer *unused), (unused), END, SH_TRAITS(INIT, 0))
WRAP(void, shmem_finalize, (void), (), END, SH_COLLECTIVE(FINALIZE, 0, finalize), SH_DETAILS(WORLD))
WRAP(void, shmem_barrier_all, (void), (), END, SH_COLLECTIVE(BARRIER, 0, barrier_all),
     SH_DETAILS(WORLD))
/* clang-format on */

/* A program that asks for an error code may pass a bad block. The call then does nothing. */
static bool is_refused(const void *block, sh_integer aborts)
{
    struct sh_block found;
    return !aborts && (!sh_blocks_find((uintptr_t)block, &found) || found.freed_at ||
                       found.start != (uintptr_t)block);
}

/* clang-format off */
#define HEAP(word, has_effect, old, words) SH_COLLECTIVE(ALLOCATE, 0, word), \
    .source = (has_effect) ? old : NULL, .count = (has_effect) ? (size_t)words : 0, \
    SH_DETAILS(WORLD, .bytes = SH_FORTRAN_WORD)
#define END_WITH_BLOCK \
    ((void)returned, \
     sh_dispatch_end(&call, thread, \
                     (struct sh_result){call.count && *errcode >= 0 ? addr : NULL, sizeof *addr}))

WRAP(void, shpalloc, SH_FORTRAN_RESIZE_PARAMETERS, (addr, length, errcode, abort), END_WITH_BLOCK,
     HEAP(malloc, *length > 0, NULL, *length))
WRAP(void, shpclmove, SH_FORTRAN_RESIZE_PARAMETERS, (addr, length, errcode, abort), END_WITH_BLOCK,
     HEAP(realloc, *length > 0 && !is_refused(*addr, *abort), *addr, *length))
WRAP(void, shpdeallc, SH_FORTRAN_FREE_PARAMETERS, (addr, errcode, abort), END,
     HEAP(free, !is_refused(*addr, *abort), *addr, 0))
/* clang-format on */

SH_FORTRAN(void, shmem_global_exit, (const sh_integer *status))
{
    pshmem_global_exit(*status); /* the tools' own, which has the profile written */
}
