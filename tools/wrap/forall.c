/* shmemx_forall. The tools take the thread to be in a call whenever it is not in a body, and so at
 * every switch: one iteration enters a call, and the next leaves its own, or starts. */
#include "tools/profile/profile.h"
#include "tools/record/job.h"
#include "tools/wrap/wrap.h"

struct loop {
    struct sh_call call;
    struct sh_thread *thread;
    void (*body)(size_t, void *);
    void *arg;
    size_t count; /* 0 in a nested loop, which is a plain one */
};

static void run_body(size_t index, void *argument)
{
    const struct loop *loop = argument;
    if (loop->count)
        atomic_store_explicit(&loop->thread->unstarted, loop->count - index - 1,
                              memory_order_relaxed);
    if (sh_tools.profiling)
        sh_profile_interrupt(loop->thread);
    sh_thread_leave(loop->thread);
    loop->body(index, loop->arg);
    sh_thread_enter(loop->thread, loop->call.routine, loop->call.caller);
    atomic_store_explicit(&loop->thread->stack, loop->call.stack, memory_order_release);
    if (sh_tools.profiling)
        sh_profile_start(loop->thread);
}

SH_DEFINE(void, shmemx_forall, (size_t count, void (*body)(size_t, void *), void *arg))
{
    static struct sh_routine routine = {
        .kind = SH_CALL_LOOP, .name = "shmemx_forall", .parameters = "(count, body, arg)"};
    struct loop loop = {.call = {.routine = &routine, .caller = __builtin_return_address(0)},
                        .body = body,
                        .arg = arg};
    loop.thread = sh_dispatch_begin(&loop.call);
    if (loop.thread && body) {
        loop.count = sh_tools.runtime->is_in_iteration() ? 0 : count;
        SH_REAL(shmemx_forall)(count, run_body, &loop);
    } else {
        SH_REAL(shmemx_forall)(count, body, arg);
    }
    sh_dispatch_end(&loop.call, loop.thread, (struct sh_result){0});
}
