/* A call of the program's into libshmem, in the form that all the tools read. */
#ifndef SH_TOOLS_RECORD_CALL_H
#define SH_TOOLS_RECORD_CALL_H

#include "base/cpu.h"
#include "tools/record/stacks.h"

#include <shmemx.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum sh_call_kind {
    SH_CALL_PUT,
    SH_CALL_PUT_NBI,
    SH_CALL_GET,
    SH_CALL_ATOMIC,
    SH_CALL_LAST_TRANSFER = SH_CALL_ATOMIC,

    SH_CALL_LOCAL, /* a query or a hint */
    SH_CALL_FENCE,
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

/* Atomics exclude each other only if their types are the same. */
#define SH_WORD_TYPES(X)      \
    X(SHORT, short)           \
    X(USHORT, unsigned short) \
    X(INT, int)               \
    X(UINT, unsigned int)     \
    X(LONG, long)             \
    X(ULONG, unsigned long)   \
    X(LONGLONG, long long) X(ULONGLONG, unsigned long long) X(FLOAT, float) X(DOUBLE, double)
#define SH_TYPE_NAME(name, T) SH_TYPE_##name,
enum sh_word_type { SH_TYPE_OTHER, SH_WORD_TYPES(SH_TYPE_NAME) };
#define SH_TYPE_CHOICE(name, T) \
    T:                          \
    SH_TYPE_##name,
#define SH_TYPE_OF(value) _Generic(value, SH_WORD_TYPES(SH_TYPE_CHOICE) default : SH_TYPE_OTHER)

enum sh_signal_update { SH_NO_SIGNAL, SH_SETS_SIGNAL, SH_ADDS_SIGNAL };

/* Which elements a wait or a test has seen, by its result. */
enum sh_awaited { SH_AWAITS_ALL, SH_AWAITS_ANY, SH_AWAITS_SOME, SH_AWAITS_NOTHING };

typedef void (*sh_function)(void);

struct sh_routine {
    _Atomic sh_function real; /* libshmem's, found at the first call */
    enum sh_call_kind kind;
    unsigned element_size;
    bool is_on_word;     /* p, g or an atomic without a buffer for its result */
    bool starts_request; /* the non-blocking form of its kind */
    bool has_result;
    bool is_nonblocking; /* of a get */
    bool is_on_stream;   /* of a put: it is complete before what follows it there */
    bool is_fortran;
    enum sh_word_type type; /* of an atomic, a wait or a test */
    enum sh_signal_update signal_update;
    enum sh_awaited awaits;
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
    int sig_op;
    const void *fetch;
    const int *pes;
    const size_t *sent_bytes, *received_bytes;
    const size_t *parcels; /* the sizes sent, which the call may overwrite; only for the profiler */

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
    const struct sh_stack *stack; /* from `caller` outwards, once the tools have taken the call */
    shmem_ctx_t ctx;
    const void *dest;
    const void *source;
    size_t count;
    const struct sh_details *details; /* NULL only in a plain transfer or a local call */
    int pe;                           /* the target or the root, as the program numbers it */
};

/* What a routine has returned, if anything. */
struct sh_result {
    const void *value;
    size_t bytes;
};

/* Enough of it to tell two results apart. */
SH_INLINE uint64_t sh_result_bits(struct sh_result result)
{
    uint64_t bits = 0;
    if (result.value)
        memcpy(&bits, result.value, result.bytes < sizeof bits ? result.bytes : sizeof bits);
    return bits;
}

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
