/* The hooks through which waiting and dying reach the layers above. Because of them, a caller of
 * sh_wait_pause, sh_polling_after_failed_test, sh_polling_after_atomic_read or sh_die holds none of
 * the library's locks, other than those that docs/architecture.md exempts. base/job.h has the hooks
 * of the job. */
#ifndef SH_BASE_UPCALLS_H
#define SH_BASE_UPCALLS_H

#include <stdbool.h>
#include <stdint.h>

struct sh_wait;

/* How a waiting thread serves the network. `poll` takes ports' locks, applies peers' operations to
 * this node's memory, and sends. Both return whether anything has happened since this thread last
 * called either. */
struct sh_wait_network {
    bool (*poll)(uint64_t now_ns, bool blocked); /* if blocked, also sends what is batched */
    bool (*hand_over)(void); /* before a sleep: whatever happens from then on calls sh_wake */
};
/* NULL without a network. */
void sh_wait_set_network(const struct sh_wait_network *network);

/* `watch` is called a few times a second during a long wait, unless that is SH_WAIT_UNWATCHED. It
 * may start operations, ask the launcher and end the job, but waits for no result. The waiter tests
 * its condition at least once between two calls. */
void sh_wait_set_watcher(void (*watch)(struct sh_wait *wait));

struct sh_fatal_hooks {
    /* Does not return if the job is ending anyway, when an error is only a consequence. It may then
     * stop this thread for good, or go on with the program's exit handlers, which may communicate.
     * sh_alloc leaves it out, and so may be called with any lock held. */
    void (*before_message)(void);
    /* Asks the launcher to end the other PEs. It takes none of the library's locks. */
    void (*after_message)(void);
};
void sh_diag_set_fatal_hooks(struct sh_fatal_hooks hooks);

/* `find` says where this thread's program called `routine`, for sh_die to add. It
 * reads debug information under a lock of the tools', and does not communicate. */
struct sh_origin {
    const char *site, *lines; /* either is NULL if unknown */
};
typedef struct sh_origin sh_site_finder(const char *routine);
void sh_diag_set_site_finder(sh_site_finder *find);

#endif
