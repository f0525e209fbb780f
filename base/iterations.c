#include "base/iterations.h"

#include "base/diag.h"

enum {
    /* More would share a message's cost further, but crowd the program's data out of the TLB. */
    UNDER_WAY_PER_NODE = 512,
    MOST_UNDER_WAY = 4096,
    MOST_SANITIZED = 64
};

_Thread_local struct sh_loop *sh_loop __attribute__((tls_model("initial-exec")));

void sh_die_in_iteration(const char *routine)
{
    sh_die(routine, "a collective routine cannot be called within shmemx_forall, whose iterations "
                    "run in no fixed order; call it before or after the loop");
}

static void append(struct sh_iteration_list *list, struct sh_iteration *iteration)
{
    list->items[list->count++] = iteration;
}

SH_INLINE void retire(struct sh_loop *loop)
{
    struct sh_iteration *own = loop->running;
    loop->under_way--;
    loop->reads.next = 0;
    loop->steps++;
    sh_fiber_switch(&loop->thread, &own->fiber, sh_loop_choose(loop));
}

/* An idle fiber may wake on another thread, so this uses nothing thread-local. */
static void run_iterations(void *argument)
{
    struct sh_loop *loop = argument;
    for (;;) {
        void (*body)(size_t, void *) = loop->body;
        void *arg = loop->arg;
        for (size_t index; (index = loop->next) < loop->round_end;) {
            __atomic_store_n(&loop->next, index + 1, __ATOMIC_RELAXED);
            body(index, arg);
        }
        append(&loop->idle, loop->running);
        retire(loop);
    }
}

static bool add_fiber(struct sh_loop *loop)
{
    struct sh_range stack;
    if (!sh_stacks_add(&loop->stacks, &stack))
        return false;
    struct sh_iteration *iteration = &loop->iterations[loop->fiber_count++];
    sh_fiber_create(&iteration->fiber, stack, run_iterations, loop);
    iteration->stack_limit = stack.start;
    append(&loop->idle, iteration);
    return true;
}

struct sh_fiber *sh_loop_start_or_leave(struct sh_loop *loop)
{
    if (loop->next == loop->round_end || loop->under_way == loop->most_under_way ||
        (!loop->idle.count && !add_fiber(loop)))
        return loop->home;
    loop->under_way++;
    loop->running = loop->idle.items[--loop->idle.count];
    return &loop->running->fiber;
}

void sh_loop_create(const char *routine, struct sh_loop *loop, size_t stack_bytes,
                    size_t remote_nodes)
{
    size_t wanted = sh_min(UNDER_WAY_PER_NODE * sh_max(remote_nodes, 1), MOST_UNDER_WAY);
    loop->window = sh_fibers_are_sanitized() ? MOST_SANITIZED : wanted;
    sh_stacks_reserve(routine, &loop->stacks, stack_bytes, loop->window + 1); /* and the spare */
    size_t most = loop->stacks.capacity;
    loop->iterations = sh_alloc(most, sizeof *loop->iterations);
    loop->ready.items = sh_alloc(most, sizeof(struct sh_iteration *));
    loop->suspended.items = sh_alloc(most, sizeof(struct sh_iteration *));
    loop->idle.items = sh_alloc(most, sizeof(struct sh_iteration *));
    sh_fiber_create_home(&loop->own_stack.fiber);
    loop->home = &loop->own_stack.fiber;
}

void sh_loop_narrow(struct sh_loop *loop)
{
    loop->most_under_way = 1;
    for (size_t i = 0; i < loop->idle.count; i++) /* the lowest stack comes first again */
        loop->idle.items[i] = &loop->iterations[loop->idle.count - 1 - i];
}

void sh_loop_begin(struct sh_loop *loop, size_t count, void (*body)(size_t, void *), void *arg)
{
    loop->body = body;
    loop->arg = arg;
    loop->count = count;
    loop->most_under_way = 1;
    __atomic_store_n(&loop->next, 0, __ATOMIC_RELAXED);
}

static void run(struct sh_loop *loop)
{
    struct sh_fiber *first = sh_loop_choose(loop);
    if (first == loop->home)
        return;
    sh_loop = loop;
    sh_fiber_switch(&loop->thread, loop->home, first);
    sh_loop = NULL;
}

static void limit_round(struct sh_loop *loop, size_t most_starts)
{
    loop->round_end = loop->next + sh_min(loop->count - loop->next, most_starts);
}

void sh_loop_widen(struct sh_loop *loop)
{
    limit_round(loop, SH_STARTS_PER_ROUND);
    loop->most_under_way = loop->window;
    run(loop);
}

void sh_loop_run_round(struct sh_loop *loop, size_t most_starts)
{
    struct sh_iteration **spare = loop->ready.items;
    loop->ready = loop->suspended;
    loop->suspended = (struct sh_iteration_list){spare, 0};
    loop->resumed = 0;
    for (int suspension = 0; suspension < SH_SUSPENSIONS; suspension++)
        loop->suspensions[suspension] = 0;
    limit_round(loop, most_starts);
    run(loop);
}

/* Apart, since the spare too may wake on another thread. */
__attribute__((noinline)) static void finish_lent_loop(struct sh_loop *loop)
{
    void (*finish)(struct sh_loop *) = loop->finish;
    loop->finish = NULL;
    sh_loop = NULL;
    finish(loop);
}

static void run_spare(void *argument)
{
    struct sh_loop *loop = argument;
    for (;;) {
        finish_lent_loop(loop);
        sh_fiber_switch(&loop->thread, &loop->spare, &loop->own_stack.fiber);
    }
}

bool sh_loop_lend(struct sh_loop *loop, void (*finish)(struct sh_loop *))
{
    struct sh_range stack;
    if (!loop->spare.details && loop->thread.is_plain && sh_stacks_add(&loop->stacks, &stack))
        sh_fiber_create(&loop->spare, stack, run_spare, loop);
    if (!loop->spare.details || !loop->thread.is_plain || !sh_stacks_borrow(&loop->stacks))
        return false;
    loop->finish = finish;
    loop->home = &loop->spare;
    loop->running = &loop->own_stack;
    loop->under_way = 1;
    loop->round_end = loop->count;
    sh_loop = loop;
    return true;
}

void sh_loop_take_back(struct sh_loop *loop)
{
    if (!loop->finish)
        retire(loop);
    loop->under_way = 0;
    loop->home = &loop->own_stack.fiber;
    sh_loop = NULL;
    sh_stacks_return(&loop->stacks);
}

void sh_iteration_pause(struct sh_wait *wait, struct sh_range variables, bool is_first)
{
    struct sh_loop *loop = sh_loop;
    loop->steps += is_first;
    loop->running->paused.wait = wait;
    loop->running->paused.variables = variables;
    sh_iteration_suspend(loop, SH_PAUSED);
}

void sh_iteration_poll(void)
{
    sh_iteration_suspend(sh_loop, SH_POLLING);
}

static struct sh_turn **link_to_turn(struct sh_loop *loop, const void *object)
{
    struct sh_turn **link = &loop->turns;
    while (*link && (*link)->object != object)
        link = &(*link)->next;
    return link;
}

void sh_iteration_take_turn(struct sh_turn *turn, const void *object)
{
    struct sh_loop *loop = sh_loop;
    struct sh_turn **link = link_to_turn(loop, object), *present = *link;
    if (!present) {
        *turn = (struct sh_turn){.object = object};
        *link = turn;
        return;
    }
    struct sh_iteration *own = loop->running;
    own->in_line = (struct sh_place_in_line){.turn = turn};
    *(present->first ? &present->last->in_line.next : &present->first) = own;
    present->last = own;
    loop->steps++;
    sh_fiber_switch(&loop->thread, &own->fiber, sh_loop_choose(loop));
}

void sh_iteration_end_turn(struct sh_turn *turn)
{
    struct sh_loop *loop = sh_loop;
    struct sh_turn **link = link_to_turn(loop, turn->object);
    struct sh_iteration *heir = turn->first;
    loop->steps++;
    if (!heir) {
        *link = turn->next;
        return;
    }
    *link = heir->in_line.turn;
    **link = (struct sh_turn){turn->object, turn->next, heir->in_line.next, turn->last};
    heir->suspension = SH_POLLING; /* so that the next round comes at once */
    loop->suspensions[SH_POLLING]++;
    append(&loop->suspended, heir);
}
