/* The iterations of a shmemx_forall, on fibers of the calling thread.
 *
 * A loop runs in rounds. In each, the iterations that the last one left suspended go on in order,
 * and then new ones start, until all are suspended again. The thread then returns to its own stack
 * (runtime/forall.c), and does for all of them at once what they are waiting for. A fiber whose
 * iteration ends takes the next index, so iterations that never wait cost no switch.
 *
 * Or the loop is lent to the program, whose compiler has inlined the body. The thread's own stack
 * is then an iteration's, and a spare fiber takes its place between rounds, if there are any. */
#ifndef SH_BASE_ITERATIONS_H
#define SH_BASE_ITERATIONS_H

#include "base/fiber.h"
#include "base/stacks.h"

struct sh_wait;

/* Why an iteration is suspended. */
enum sh_suspension {
    SH_ON_ERRAND, /* the network is to do what its note says */
    SH_PAUSED,    /* in a wait, which looks again in each round */
    SH_POLLING,   /* in a loop of the program's, so the thread must not sleep */
    SH_SUSPENSIONS
};

struct sh_iteration {
    struct sh_fiber fiber;
    size_t stack_limit;
    enum sh_suspension suspension;
    union {
        uint64_t note[5];
        struct {
            struct sh_wait *wait;
            struct sh_range variables;
        } paused;
        struct sh_place_in_line {
            struct sh_turn *turn;
            struct sh_iteration *next;
        } in_line;
    };
};

struct sh_iteration_list {
    struct sh_iteration **items;
    size_t count;
};

/* Iterations take turns at something, in order. It lives in the frame of the one whose turn it is.
 */
struct sh_turn {
    const void *object;
    struct sh_turn *next;
    struct sh_iteration *first, *last; /* of those in line */
};

/* A thread's loop. It is kept, with its fibers, for the next. */
struct sh_loop {
    void (*body)(size_t index, void *arg);
    void *arg;
    size_t next, round_end; /* as symheap/forall.h has them; other threads may look at `next` */
    size_t count;

    struct sh_iteration *running;
    struct sh_iteration_list ready, suspended, idle;
    size_t resumed;                     /* of `ready` */
    size_t suspensions[SH_SUSPENSIONS]; /* of `suspended` */
    size_t under_way, most_under_way, window;
    size_t steps; /* see sh_loop_progress */
    struct sh_fiber_thread thread;
    struct sh_fiber *home; /* what runs between rounds: the fiber of `own_stack`, or the spare */
    struct sh_iteration own_stack;
    struct sh_fiber spare;
    void (*finish)(struct sh_loop *loop); /* for the spare to call; NULL once it has */

    /* The reads of mapped memory since an iteration last started or went on. */
    struct sh_loop_reads {
        size_t next, count, repeats;
        uint64_t sample;
    } reads;

    struct sh_turn *turns;
    size_t wanting_locks; /* iterations that wait for one, or whose test of one has just failed */
    struct sh_iteration *iterations;
    size_t fiber_count;
    struct sh_stacks stacks;
};

/* NULL unless this thread is in an iteration. */
extern SH_HIDDEN _Thread_local struct sh_loop *sh_loop __attribute__((tls_model("initial-exec")));

SH_INLINE bool sh_in_iteration(void)
{
    return SH_UNLIKELY(sh_loop);
}

/* In between, a wait blocks the thread, and lets no other iteration run. */
SH_INLINE void *sh_iterations_hold(void)
{
    struct sh_loop *loop = sh_loop;
    sh_loop = NULL;
    return loop;
}

SH_INLINE void sh_iterations_release(void *held)
{
    sh_loop = held;
}

/* For a collective routine. */
_Noreturn void sh_die_in_iteration(const char *routine) __attribute__((cold));
SH_INLINE void sh_refuse_in_iteration(const char *routine)
{
    if (sh_in_iteration())
        sh_die_in_iteration(routine);
}

/* For the thread's own stack. */

void sh_loop_create(const char *routine, struct sh_loop *loop, size_t stack_bytes,
                    size_t remote_nodes);
void sh_loop_begin(struct sh_loop *loop, size_t count, void (*body)(size_t, void *), void *arg);
enum {
    /* So that a suspended iteration does not wait for all the later ones that need not. */
    SH_STARTS_PER_ROUND = 16384
};
void sh_loop_run_round(struct sh_loop *loop, size_t most_starts);
/* A loop begins narrow, where a round stops at the first suspension. Widening goes on with it. */
void sh_loop_widen(struct sh_loop *loop);
void sh_loop_narrow(struct sh_loop *loop);

/* With no iteration under way. Unless it returns false, the caller is one, which takes indices up
 * to `round_end` and then calls sh_loop_take_back. If it is suspended, `finish` runs the rest. */
bool sh_loop_lend(struct sh_loop *loop, void (*finish)(struct sh_loop *loop));
void sh_loop_take_back(struct sh_loop *loop);

SH_INLINE bool sh_loop_is_done(const struct sh_loop *loop)
{
    return loop->next == loop->count && !loop->under_way;
}

/* Changes whenever an iteration does more than look again at what it waits for. */
SH_INLINE size_t sh_loop_progress(const struct sh_loop *loop)
{
    return loop->next + loop->steps;
}

/* The rest are for iterations, which hold no lock. */

void sh_iteration_pause(struct sh_wait *wait, struct sh_range variables, bool is_first);
void sh_iteration_poll(void);

/* Returns when no other iteration has a turn at `object`. Those in line cost a round nothing. */
void sh_iteration_take_turn(struct sh_turn *turn, const void *object);
void sh_iteration_end_turn(struct sh_turn *turn);

/* When no iteration is ready: a fiber for a new one, or else the thread's own stack. */
struct sh_fiber *sh_loop_start_or_leave(struct sh_loop *loop);

SH_INLINE struct sh_fiber *sh_loop_choose(struct sh_loop *loop)
{
    enum { AHEAD = 4, LINES = 3 };
    size_t at = loop->resumed;
    if (SH_UNLIKELY(at == loop->ready.count))
        return sh_loop_start_or_leave(loop);
    loop->resumed++;
    if (SH_LIKELY(at + AHEAD < loop->ready.count)) {
        const char *frames = loop->ready.items[at + AHEAD]->fiber.saved;
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch(frames + line * SH_CACHE_LINE);
    }
    loop->running = loop->ready.items[at];
    return &loop->running->fiber;
}

/* Returns in the next round. */
SH_INLINE void sh_iteration_suspend(struct sh_loop *loop, enum sh_suspension suspension)
{
    struct sh_iteration *own = loop->running;
    if (SH_UNLIKELY((size_t)__builtin_frame_address(0) < own->stack_limit))
        sh_stacks_die_of_overflow(&loop->stacks); /* it has leapt over the guard */
    own->suspension = suspension;
    loop->reads.next = 0;
    loop->suspensions[suspension]++;
    loop->suspended.items[loop->suspended.count++] = own;
    sh_fiber_switch(&loop->thread, &own->fiber, sh_loop_choose(loop));
}

/* After a read of mapped memory, hashed with its address: whether the iteration keeps making
 * the same one. The sample moves at doubling intervals, which finds a cycle of any length. */
SH_INLINE bool sh_iteration_repeats_read(struct sh_loop *loop, uint64_t read)
{
    enum { POLLING_REPEATS = 64 };
    struct sh_loop_reads *reads = &loop->reads;
    if (reads->next != loop->next) {
        *reads = (struct sh_loop_reads){.next = loop->next};
        return false;
    }
    if (SH_UNLIKELY(read == reads->sample))
        return ++reads->repeats >= POLLING_REPEATS;
    reads->count++;
    if (!(reads->count & (reads->count - 1)))
        reads->sample = read;
    return false;
}

#endif
