/* Non-blocking collectives. */
#include "runtime/coll/requests.h"
#include "runtime/api/export.h"
#include "runtime/transfer.h"

#define CALL(count, size) \
    ((struct sh_start){SH_ROUTINE, team, request, dest, source, sh_bytes_of(count, size)})

/* `name` is empty for the forms that count bytes, and `mem` for the others. */
#define MOVING(name, mem, T, size)                                                               \
    SH_API(int, shmemx_##name##broadcast##mem##_nb,                                              \
           (shmem_team_t team, T * dest, const T *source, size_t nelems, int PE_root,            \
            shmemx_req_h *request))                                                              \
    {                                                                                            \
        sh_start_broadcast(CALL(nelems, size), PE_root);                                         \
        return 0;                                                                                \
    }                                                                                            \
    SH_API(int, shmemx_##name##alltoall##mem##_nb,                                               \
           (shmem_team_t team, T * dest, const T *source, size_t nelems, shmemx_req_h *request)) \
    {                                                                                            \
        sh_start_alltoall(CALL(nelems, size));                                                   \
        return 0;                                                                                \
    }

#define TYPED_MOVING(name, T, unused) MOVING(name##_, , T, sizeof(T))
SHMEM_SYMHEAP_RMA_TYPES(TYPED_MOVING, )
MOVING(, mem, void, 1)

#define REDUCE(name, T, operation)                                                                \
    SH_API(int, shmemx_##name##_##operation##_reduce_nb,                                          \
           (shmem_team_t team, T * dest, const T *source, size_t nreduce, shmemx_req_h *request)) \
    {                                                                                             \
        sh_start_reduce(CALL(nreduce, sizeof(T)), SH_ARITHMETIC(operation, T));                   \
        return 0;                                                                                 \
    }

SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, and)
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, or)
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, xor)
SHMEM_SYMHEAP_RMA_TYPES(REDUCE, max)
SHMEM_SYMHEAP_RMA_TYPES(REDUCE, min)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(REDUCE, sum)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(REDUCE, prod)

SH_API(int, shmemx_team_sync_nb, (shmem_team_t team, shmemx_req_h *request))
{
    sh_start_sync((struct sh_start){.routine = SH_ROUTINE, .team = team, .request = request});
    return 0;
}

SH_API(int, shmemx_req_test, (shmemx_req_h * request))
{
    return sh_request_test(SH_ROUTINE, request);
}

SH_API(int, shmemx_req_wait, (shmemx_req_h * request))
{
    return sh_request_wait(SH_ROUTINE, request);
}
