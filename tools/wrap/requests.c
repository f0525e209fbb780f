/* Non-blocking collectives. */
#include "tools/wrap/wrap.h"

/* clang-format off */
#define STARTS(call_kind, size, word) \
    NULL, (.kind = SH_CALL_##call_kind, .element_size = (size), .operation = #word, \
           .starts_request = true), SH_DETAILS(.team = team, .new_request = request)
#define DATA(call_kind, size, word, length) \
    STARTS(call_kind, size, word), .dest = dest, .source = source, .count = length

#define AS_broadcast_nb(size) DATA(BROADCAST, size, broadcast_nb, nelems), .pe = PE_root
#define AS_alltoall_nb(size) DATA(ALLTOALL, size, alltoall_nb, nelems)

#define MOVING(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmemx_##stem, signature, arguments, AS_##generic(sizeof *dest))
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_COLLECTIVES_NB, MOVING)

#define MOVING_BYTES(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmemx_##stem, signature, arguments, AS_##generic(1))
SHMEM_SYMHEAP_UNTYPED_COLLECTIVES_NB(MOVING_BYTES)

#define REDUCING(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmemx_##stem, signature, arguments, \
            DATA(REDUCE, sizeof *dest, generic, nreduce))
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE_NB, REDUCING)
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE_NB, REDUCING)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE_NB, REDUCING)

SH_WRAP(int, shmemx_team_sync_nb, (shmem_team_t team, shmemx_req_h *request), (team, request),
        STARTS(SYNC, 0, team_sync_nb))

#define HANDLE SH_DETAILS(.request = request ? *request : SHMEMX_REQ_INVALID)
SH_WRAP(int, shmemx_req_test, (shmemx_req_h *request), (request), SH_TRAITS(TEST_REQUEST, 0), HANDLE)
SH_WRAP(int, shmemx_req_wait, (shmemx_req_h *request), (request), SH_TRAITS(WAIT_REQUEST, 0), HANDLE)
/* clang-format on */
