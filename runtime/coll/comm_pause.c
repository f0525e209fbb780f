/* How a communicator waits in the background. Its thread may share one core with the program, so
 * unless the program waits for it, it polls for about one round trip and then sleeps. */
#include "runtime/coll/comm.h"

#include "base/machine.h"

#include <time.h>
#include <unistd.h>

enum {
    POLL_NS = 100000,
    /* The program's own traffic wakes every sleeper of its PE. So a long wait that is woken for
     * nothing ignores wake-ups for a share of the time waited. */
    SHORTEST_NAP_NS = 100000,
    LONGEST_NAP_NS = 2000000,
    NAP_SHARE = 16
};

void sh_comm_halt_if_exiting(void)
{
    while (!atomic_load(&sh_state.open_inits))
        pause();
}

static void give_way(struct sh_wait *wait)
{
    uint64_t waited_ns = sh_now_ns() - wait->idle_since_ns;
    if (waited_ns < POLL_NS)
        return;
    size_t nap_ns = sh_min(waited_ns / NAP_SHARE, LONGEST_NAP_NS);
    if (nap_ns >= SHORTEST_NAP_NS)
        nanosleep(&(struct timespec){.tv_nsec = (long)nap_ns}, NULL);
    wait->poll_until_ns = 0;
}

void sh_comm_pause_in_background(const struct sh_comm *comm, struct sh_wait *wait)
{
    bool polls = wait->idle_since_ns && !wait->ticket;
    if (polls && !atomic_load_explicit(comm->awaited, memory_order_relaxed))
        give_way(wait);
    sh_wait_pause(wait);
    sh_comm_halt_if_exiting();
}
