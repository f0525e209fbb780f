#include "runtime/job/exit_order.h"

#include "base/machine.h"
#include "base/wait.h"
#include "runtime/job/control.h"
#include "runtime/transfer.h"

static const char routine[] = "shmem_global_exit";

/* Wide, because a PE on another node notices the order only when its monitor next looks. */
enum { FAN_OUT = 16 };

/* After this long, a PE that has not confirmed may be stopped, and its children are told directly.
 */
static const uint64_t patience_ns = 1000000000;

/* The order's word is the caller's number plus one, above the status. */
enum { STATUS_BITS = 8, STATUS_MASK = (1 << STATUS_BITS) - 1 };

/* A PE and all below it. They are consecutive, counted from the caller on, so that the lower levels
 * tend to lie within a node. */
struct branch {
    int first, size;
};

static int child_count(struct branch branch)
{
    return branch.size - 1 < FAN_OUT ? branch.size - 1 : FAN_OUT;
}

static struct branch child_of(struct branch branch, int child)
{
    long below = branch.size - 1, count = child_count(branch);
    int start = (int)(below * child / count), end = (int)(below * (child + 1) / count);
    return (struct branch){branch.first + 1 + start, end - start};
}

static int head_of(struct branch branch, struct sh_exit_order order)
{
    return (int)(((long)order.caller + branch.first) % sh_state.job.npes);
}

struct position {
    struct branch own, parent;
    int child; /* which of the parent's this is */
};

static struct position own_position(struct sh_exit_order order)
{
    int npes = sh_state.job.npes, me = (int)(((long)sh_state.job.me + npes - order.caller) % npes);
    struct position position = {.own = {0, npes}};
    while (position.own.first != me) {
        position.parent = position.own;
        position.child = child_count(position.parent);
        do
            position.own = child_of(position.parent, --position.child);
        while (position.own.first > me);
    }
    return position;
}

bool sh_exit_order_claim(void)
{
    struct sh_atomic claim = {SH_ATOMIC_SWAP, 8, 1, 0};
    return !sh_fetch(routine, &sh_runtime_context, &sh_control()->exit_claimed, claim, 0);
}

bool sh_exit_order_receive(struct sh_exit_order *order)
{
    /* Acquire, here and below: the words are set by other PEs, after the work that they announce.
     */
    uint64_t word = __atomic_load_n(&sh_control()->exit_order, __ATOMIC_ACQUIRE);
    *order = (struct sh_exit_order){(int)(word >> STATUS_BITS) - 1, (int)(word & STATUS_MASK)};
    return word != 0;
}

static void tell_children(struct branch branch, struct sh_exit_order order)
{
    uint64_t word = ((uint64_t)order.caller + 1) << STATUS_BITS | (order.status & STATUS_MASK);
    for (int child = 0; child < child_count(branch); child++) {
        int pe = head_of(child_of(branch, child), order);
        sh_notify(routine, &sh_control()->exit_order, (struct sh_atomic){SH_ATOMIC_SET, 8, word, 0},
                  pe);
        sh_control_ring_doorbell(pe);
    }
}

void sh_exit_order_pass_on(struct sh_exit_order order)
{
    tell_children(own_position(order).own, order);
}

/* A bit for each child. */
static uint64_t unconfirmed_children(struct branch branch)
{
    uint64_t all = (UINT64_C(1) << child_count(branch)) - 1;
    return all & ~__atomic_load_n(&sh_control()->exit_flushed, __ATOMIC_ACQUIRE);
}

static void pass_over_unconfirmed(struct branch branch, struct sh_exit_order order)
{
    for (int child = 0; child < child_count(branch); child++) {
        if (unconfirmed_children(branch) >> child & 1)
            tell_children(child_of(branch, child), order);
    }
}

void sh_exit_order_confirm(struct sh_exit_order order, void (*meanwhile)(void))
{
    struct position position = own_position(order);
    uint64_t patient_until_ns = sh_now_ns() + patience_ns;
    struct sh_wait wait = sh_wait_for(routine, SH_WAIT_UNWATCHED);
    while (unconfirmed_children(position.own)) {
        if (sh_now_ns() >= patient_until_ns) {
            pass_over_unconfirmed(position.own, order);
            patient_until_ns = UINT64_MAX;
        }
        if (meanwhile)
            meanwhile();
        sh_wait_pause(&wait);
    }
    if (position.own.first > 0)
        sh_notify(routine, &sh_control()->exit_flushed,
                  (struct sh_atomic){SH_ATOMIC_OR, 8, UINT64_C(1) << position.child, 0},
                  head_of(position.parent, order));
}
