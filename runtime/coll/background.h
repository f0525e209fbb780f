/* Collectives that run beside the program. Each team has a queue of tasks, which one of the
 * library's threads works through on a communicator of the queue's own. Every queue that holds a
 * task has a thread, so PEs may start tasks on different teams in different orders. */
#ifndef SH_RUNTIME_COLL_BACKGROUND_H
#define SH_RUNTIME_COLL_BACKGROUND_H

#include "base/range.h"
#include "runtime/coll/comm.h"

/* The start of a block from sh_alloc, which is freed once it has run. */
struct sh_task {
    void (*run)(const struct sh_task *task, struct sh_comm *comm);
    struct sh_range dest, source; /* the addresses that it uses */

    /* The queue's own. */
    uint64_t number;
    struct sh_task *next;
};

/* Names a task and its queue. Never 0, and never given twice in a process. */
typedef uint64_t sh_ticket;

/* `team` is as in team_index.h. The first task opens its queue with `members` and `scratch`. */
sh_ticket sh_background_start(int team, struct sh_group members, struct sh_scratch *scratch,
                              struct sh_task *task);

/* Any thread or iteration may call these two, until sh_background_stop. */
bool sh_background_has_finished(sh_ticket ticket);
void sh_background_await(sh_ticket ticket);

/* False until the process starts its first task. */
bool sh_background_is_in_use(void);

/* Awaits the tasks that use any of these addresses. */
void sh_background_await_users(struct sh_range memory);

/* Awaits the team's tasks, and closes its queue. */
void sh_background_close(int team);

/* Closes every queue, and ends the threads. */
void sh_background_stop(void);

#endif
