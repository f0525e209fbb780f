/* A call of the program's into libshmem, in the form that all three tools read. */
#ifndef SH_TOOLS_RECORD_CALL_H
#define SH_TOOLS_RECORD_CALL_H

#include "base/cpu.h"

#include <shmemx.h>
#include <stdbool.h>
#include <stdint.h>

enum sh_call_kind {
    SH_CALL_PUT,
    SH_CALL_PUT_NBI,
    SH_CALL_GET,
    SH_CALL_ATOMIC,
    SH_CALL_LAST_TRANSFER = SH_CALL_ATOMIC,

    SH_CALL_LOCAL, /* a query or a hint */
    SH_CALL_TEST,
    SH_CALL_TEST_REQUEST,
    SH_CALL_QUIET,
    SH_CALL_CREATE_CONTEXT,
    SH_CALL_DESTROY_CONTEXT,
    SH_CALL_TEST_LOCK,
    SH_CALL_CLEAR_LOCK,
    SH_CALL_LOOP,

    /* These wait for other PEs, so a report on the job shows their arguments. */
    SH_CALL_WAIT,
    SH_CALL_FIRST_BLOCKING = SH_CALL_WAIT,
    SH_CALL_WAIT_REQUEST,
    SH_CALL_SET_LOCK,
    SH_CALL_INIT,

    SH_CALL_SYNC,
    SH_CALL_FIRST_COLLECTIVE = SH_CALL_SYNC,
    SH_CALL_BARRIER,
    SH_CALL_FINALIZE,
    SH_CALL_ALLOCATE, /* frees `source`, if any, and allocates `count` times `bytes`, if any */
    SH_CALL_SPLIT,
    SH_CALL_DESTROY_TEAM,
    SH_CALL_BROADCAST,
    SH_CALL_COLLECT,
    SH_CALL_FCOLLECT,
    SH_CALL_ALLTOALL,
    SH_CALL_ALLTOALLV, /* sends `count` bytes in all, and has room for `bytes` */
    SH_CALL_REDUCE
};

typedef void (*sh_function)(void);

struct sh_routine {
    _Atomic sh_function real; /* libshmem's, found at the first call */
    enum sh_call_kind kind;
    unsigned element_size;
    bool is_on_word;     /* p, g or an atomic without a buffer for its result */
    bool starts_request; /* the non-blocking form of its kind */
    bool is_fortran;
    const char *name;
    const char *parameters; /* "(dest, source, nelems, pe)" */
    const char *operation;  /* a collective's name without its type; aliases share it */
};

/* The arguments that the commonest calls lack. What a routine does not take is zero. */
struct sh_details {
    shmem_team_t team, other_team;
    long start, stride, size; /* of an active set, with the stride's logarithm, or of a split */
    const void *psync;
    size_t psync_length; /* nonzero for an active set */
    const void *work;

    ptrdiff_t dest_stride, source_stride; /* in elements */
    size_t block;                         /* elements in each of `count` strided blocks */
    const uint64_t *signal;
    const void *fetch;
    const int *pes;
    const size_t *sent_bytes, *received_bytes;

    int comparison;
    bool is_signed;
    const void *values; /* one to compare with, or `count` of them */
    bool has_vector;
    const int *status;
    const size_t *indices;
    bool has_indices;

    bool allows_threads;

    size_t bytes, alignment;
    shmem_ctx_t *new_context;
    shmem_team_t *new_teams[2];
    const shmemx_req_h *new_request;
    shmemx_req_h request; /* as it was before the test or the wait */
};

struct sh_call {
    struct sh_routine *routine;
    const void *caller;
    shmem_ctx_t ctx;
    const void *dest;
    const void *source;
    size_t count;
    const struct sh_details *details; /* NULL only in a plain transfer or a local call */
    int pe;                           /* the target or the root, as the program numbers it */
};

/* A product that overflows becomes SIZE_MAX. */
SH_INLINE size_t sh_times(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* The bytes that a call moves, gaps left out. For a collective, those of one PE's share. */
SH_INLINE size_t sh_call_bytes(const struct sh_call *call)
{
    size_t bytes = sh_times(call->count, call->routine->element_size);
    const struct sh_details *details = call->details;
    return details && details->dest_stride ? sh_times(bytes, details->block) : bytes;
}

/* The size of a lock, and of an element of pSync. */
SH_INLINE size_t sh_call_sync_word(const struct sh_call *call)
{
    return call->routine->is_fortran ? sizeof(int32_t) : sizeof(long);
}

SH_INLINE size_t sh_call_allocates(const struct sh_call *call)
{
    return sh_times(call->count, call->details->bytes);
}

#endif
