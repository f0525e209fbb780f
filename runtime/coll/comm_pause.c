/* How a communicator waits in the background. */
#include "runtime/coll/comm.h"

#include <unistd.h>

void sh_comm_halt_if_exiting(void)
{
    while (!atomic_load(&sh_state.open_inits))
        pause();
}

void sh_comm_pause_in_background(const struct sh_comm *comm, struct sh_wait *wait)
{
    if (atomic_load_explicit(comm->awaited, memory_order_relaxed))
        sh_wait_pause(wait);
    else
        sh_wait_pause_in_background(wait);
    sh_comm_halt_if_exiting();
}
