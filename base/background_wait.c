/* How a thread of the library waits. It may share one core with the program, so it polls for about
 * one round trip and then sleeps. */
#include "base/machine.h"
#include "base/wait.h"

#include <time.h>

enum {
    POLL_NS = 100000,
    /* The program's own traffic wakes every sleeper of its PE. So a long wait that is woken for
     * nothing ignores wake-ups for a share of the time waited. */
    SHORTEST_NAP_NS = 100000,
    LONGEST_NAP_NS = 2000000,
    NAP_SHARE = 16
};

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

void sh_wait_pause_in_background(struct sh_wait *wait)
{
    if (wait->idle_since_ns && !wait->ticket)
        give_way(wait);
    sh_wait_pause(wait);
}
