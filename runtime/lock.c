/* An MCS queue lock inside the program's long. One half, on the lock's home PE, names the last PE
 * in the queue. The other half, on every PE, is that PE's place in the queue, so each PE waits on
 * its own memory. */
#include "runtime/lock.h"

#include "base/polling.h"
#include "base/sleepers.h"
#include "base/wait.h"
#include "runtime/transfer.h"

_Static_assert(sizeof(long) == 2 * sizeof(uint32_t), "a lock holds two 32-bit words");

enum { CLAIMED = 1, GRANTED = 2, SUCCESSOR_SHIFT = 2 };

SH_INLINE struct sh_lock open_lock(const char *routine, uint32_t *words, size_t count)
{
    sh_require_init(routine);
    size_t bytes = count * sizeof *words;
    struct sh_place where;
    if (SH_UNLIKELY(!sh_locate(words, bytes, &where)))
        where = sh_require_symmetric(routine, words, bytes);
    /* Homes vary, so that an array of locks does not load one PE. */
    uint32_t home = (uint32_t)(where.offset / bytes) % (uint32_t)sh_state.job.npes;
    return (struct sh_lock){.routine = routine,
                            .tail = &words[0],
                            .places = &words[count - 1],
                            .place = &words[count - 1],
                            .home = (int)home,
                            .self = (uint32_t)sh_state.job.me + 1};
}

/* A PE has one place in the queue, so its threads and iterations take turns at it. */
static bool claim_place(const struct sh_lock *lock)
{
    return sh_local_atomic32(lock->place, SH_ATOMIC_COMPARE_SWAP, CLAIMED, 0) == 0;
}

static void give_up_place(const struct sh_lock *lock)
{
    sh_local_atomic32(lock->place, SH_ATOMIC_SET, 0, 0);
    sh_wake(sh_state.job.me);
}

/* Acquires, so that the new holder sees what the last one wrote. */
static uint32_t read_place(const struct sh_lock *lock)
{
    return sh_local_atomic32(lock->place, SH_ATOMIC_FETCH, 0, 0);
}

SH_INLINE uint32_t update_tail(const struct sh_lock *lock, enum sh_atomic_op op, uint32_t value,
                               uint32_t compare)
{
    struct sh_atomic atomic = {op, sizeof(uint32_t), value, compare};
    void *mapped;
    if (SH_LIKELY(sh_direct(lock->tail, 1, lock->home, &mapped))) /* nobody waits on this half */
        return (uint32_t)sh_local_atomic(mapped, atomic);
    return (uint32_t)sh_fetch(lock->routine, &sh_runtime_context, lock->tail, atomic, lock->home);
}

SH_INLINE bool is_spare(const struct sh_lock *lock, uint32_t member)
{
    return lock->spare_places && member > (uint32_t)sh_state.job.npes;
}

SH_INLINE int pe_of(const struct sh_lock *lock, uint32_t member)
{
    return is_spare(lock, member) ? lock->home : (int)member - 1;
}

/* Each field is zero until its one writer adds to it. */
SH_INLINE void add_to_place(const struct sh_lock *lock, uint32_t member, uint32_t bits)
{
    struct sh_atomic add = {SH_ATOMIC_ADD, sizeof(uint32_t), bits, 0};
    uint32_t *place = is_spare(lock, member)
                          ? &lock->spare_places[member - (uint32_t)sh_state.job.npes - 1]
                          : lock->places;
    void *mapped;
    int pe = pe_of(lock, member);
    if (SH_LIKELY(sh_direct(place, 1, pe, &mapped))) {
        sh_local_atomic(mapped, add);
        sh_wake(pe);
    } else {
        sh_notify(lock->routine, place, add, pe);
    }
}

static _Noreturn void die_of_bad_state(const struct sh_lock *lock)
{
    sh_die(lock->routine,
           "the lock at %p is already held by this PE or was not zero at first; clear it before "
           "setting it again, and initialise it to 0 on every PE",
           (void *)lock->tail);
}

static void await_place_of_thread(const struct sh_lock *lock)
{
    if (!atomic_load(&sh_state.uses_threads))
        die_of_bad_state(lock);
    struct sh_wait wait = sh_wait_for(lock->routine, SH_WAIT_ANY_PE);
    while (!claim_place(lock))
        sh_wait_pause(&wait);
}

/* Only the first in line looks at the place. If a whole round passes in which every iteration does
 * no more than that, none ever will. */
static void await_place_of_iteration(const struct sh_lock *lock)
{
    struct sh_loop *loop = sh_loop;
    struct sh_turn turn;
    loop->wanting_locks++;
    sh_iteration_take_turn(&turn, lock->place);
    struct sh_wait wait = sh_wait_for(lock->routine, SH_WAIT_ANY_PE);
    for (size_t seen = sh_loop_progress(loop) - 1; !claim_place(lock); sh_wait_pause(&wait)) {
        if (seen == sh_loop_progress(loop) && loop->wanting_locks == loop->under_way &&
            !atomic_load(&sh_state.uses_threads))
            sh_die(lock->routine,
                   "the lock at %p is held by this PE, and every iteration of shmemx_forall is "
                   "waiting for a lock; clear each before setting it again, and take them in one "
                   "order",
                   (void *)lock->tail);
        seen = sh_loop_progress(loop);
    }
    sh_iteration_end_turn(&turn);
    loop->wanting_locks--;
}

/* By value, so that the caller's can stay in registers. */
__attribute__((noinline)) static void await_place(struct sh_lock lock)
{
    if (sh_in_iteration())
        await_place_of_iteration(&lock);
    else
        await_place_of_thread(&lock);
}

SH_INLINE void acquire(const struct sh_lock *lock)
{
    if (SH_UNLIKELY(!claim_place(lock)))
        await_place(*lock);
    uint32_t ahead = update_tail(lock, SH_ATOMIC_SWAP, lock->self, 0);
    if (!ahead)
        return;
    uint32_t members = (uint32_t)sh_state.job.npes + (lock->spare_places ? SH_SPARE_PLACES : 0);
    if (ahead == lock->self || ahead > members)
        die_of_bad_state(lock);
    add_to_place(lock, ahead, lock->self << SUCCESSOR_SHIFT);
    sh_contexts_release_updates();
    struct sh_wait wait = sh_wait_for(lock->routine, pe_of(lock, ahead));
    while (!(read_place(lock) & GRANTED))
        sh_wait_pause(&wait);
}

static void after_refusal(void)
{
    struct sh_loop *loop = sh_loop;
    if (loop)
        loop->wanting_locks++;
    sh_polling_after_failed_test();
    if (loop)
        loop->wanting_locks--;
}

SH_INLINE bool try_acquire(const struct sh_lock *lock)
{
    if (claim_place(lock)) {
        if (update_tail(lock, SH_ATOMIC_COMPARE_SWAP, lock->self, 0) == 0)
            return true;
        give_up_place(lock);
    }
    after_refusal();
    return false;
}

SH_INLINE void release(const struct sh_lock *lock)
{
    uint32_t place = read_place(lock);
    if (!(place & CLAIMED))
        sh_die(lock->routine, "this PE does not hold the lock at %p; call shmem_set_lock first",
               (void *)lock->tail);
    sh_drain(&sh_default_context); /* both ways of passing the lock on then release */
    if (!(place >> SUCCESSOR_SHIFT) &&
        update_tail(lock, SH_ATOMIC_COMPARE_SWAP, 0, lock->self) == lock->self) {
        give_up_place(lock);
        return;
    }
    struct sh_wait wait = sh_wait_for(lock->routine, SH_WAIT_ANY_PE);
    while (!((place = read_place(lock)) >> SUCCESSOR_SHIFT))
        sh_wait_pause(&wait);
    give_up_place(lock);
    add_to_place(lock, place >> SUCCESSOR_SHIFT, GRANTED);
}

/* An iteration that polls under a lock would have it again before any other could look. */
__attribute__((noinline)) static void after_release_in_iteration(const long *word)
{
    if (sh_loop->wanting_locks)
        sh_iteration_poll();
    else
        sh_polling_after_read(word, 0);
}

void sh_lock_set(const char *routine, long *word)
{
    struct sh_lock lock = open_lock(routine, (uint32_t *)word, 2);
    acquire(&lock);
}

bool sh_lock_try(const char *routine, long *word)
{
    struct sh_lock lock = open_lock(routine, (uint32_t *)word, 2);
    return try_acquire(&lock);
}

void sh_lock_clear(const char *routine, long *word)
{
    struct sh_lock lock = open_lock(routine, (uint32_t *)word, 2);
    release(&lock);
    if (sh_in_iteration())
        after_release_in_iteration(word);
}

struct sh_lock sh_lock_in_word(const char *routine, uint32_t *word)
{
    return open_lock(routine, word, 1);
}

void sh_lock_use_spare_place(struct sh_lock *lock, unsigned spare)
{
    lock->place = &lock->spare_places[spare];
    lock->self = (uint32_t)sh_state.job.npes + 1 + spare;
}

void sh_lock_acquire(const struct sh_lock *lock)
{
    acquire(lock);
}

bool sh_lock_try_acquire(const struct sh_lock *lock)
{
    return try_acquire(lock);
}

void sh_lock_release(const struct sh_lock *lock)
{
    release(lock);
}
