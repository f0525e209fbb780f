/* The non-blocking collectives, and their handles. Each start checks its arguments on the caller's
 * thread, and waits for no other PE. */
#ifndef SH_RUNTIME_COLL_REQUESTS_H
#define SH_RUNTIME_COLL_REQUESTS_H

#include "runtime/coll/kernels.h"

#include <shmemx.h>
#include <stdbool.h>

/* What every start is given. For an alltoall, `bytes` go to each member. */
struct sh_start {
    const char *routine;
    shmem_team_t team;
    shmemx_req_h *request;
    void *dest;
    const void *source;
    size_t bytes;
};

void sh_start_sync(struct sh_start call);
void sh_start_broadcast(struct sh_start call, int root);
void sh_start_alltoall(struct sh_start call);
void sh_start_reduce(struct sh_start call, struct sh_arithmetic arithmetic);

enum sh_request_state { SH_REQUEST_INVALID = -1, SH_REQUEST_FINISHED, SH_REQUEST_UNDER_WAY };

/* Both turn a finished request into SHMEMX_REQ_INVALID, and die of a handle that is not live. */
enum sh_request_state sh_request_test(const char *routine, shmemx_req_h *request);
enum sh_request_state sh_request_wait(const char *routine, shmemx_req_h *request);

/* Awaits the requests that use a block of the heap. Anything but a live block has none. */
void sh_requests_leave_block(const void *block);

/* Awaits every request, and ends its handle. */
void sh_requests_stop(void);

/* For the checker: a step of at most SH_MAILBOX_BYTES that takes its turn among the team's
 * requests. `conclude` is then called on a library thread, with no lock held and the result in
 * `value`. It may communicate and end the job. */
void sh_start_step(const char *routine, shmem_team_t team, void *value, size_t bytes,
                   sh_kernel *kernel, void (*conclude)(void *value));

#endif
