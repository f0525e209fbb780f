/* POSIX's and C11's threads, and through them C++'s. */
#include "tools/threading/interpose.h"

#include "tools/race/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

/* Starting and joining. A thread gives its own id as it ends. */

struct start {
    void *(*run)(void *);
    int (*run_c11)(void *);
    void *argument;
    bool is_librarys;
};

static struct start *prepare(struct start start, sh_function run)
{
    Dl_info object;
    start.is_librarys = sh_race_is_within_library() ||
                        (dladdr((void *)run, &object) && strstr(object.dli_fname, "/libshmem"));
    struct start *copy = sh_alloc(1, sizeof *copy);
    *copy = start;
    sh_race_give(copy);
    return copy;
}

static struct start begin(struct start *given)
{
    struct start start = *given;
    if (start.is_librarys)
        sh_race_disregard_thread();
    sh_race_take(given);
    free(given);
    return start;
}

static void *run_posix(void *given)
{
    struct start start = begin(given);
    return start.run(start.argument);
}

static int run_c11(void *given)
{
    struct start start = begin(given);
    return start.run_c11(start.argument);
}

SH_EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*run)(void *), void *argument)
{
    struct start *start =
        prepare((struct start){.run = run, .argument = argument}, (sh_function)run);
    int result = SH_NEXT(pthread_create)(thread, attributes, run_posix, start);
    if (result != 0)
        free(start);
    return result;
}

SH_EXPORTED int thrd_create(thrd_t *thread, thrd_start_t run, void *argument)
{
    struct start *start =
        prepare((struct start){.run_c11 = run, .argument = argument}, (sh_function)run);
    int result = SH_NEXT(thrd_create)(thread, run_c11, start);
    if (result != thrd_success)
        free(start);
    return result;
}

/* clang-format off */
#define TAKES(function, object, parameters, arguments) \
    SH_INTERPOSE(int, function, parameters) \
    { \
        int result = SH_NEXT(function) arguments; \
        if (result == 0 || result == EOWNERDEAD) \
            sh_race_take((const volatile void *)(object)); \
        return result; \
    }

#define GIVES(function, T) \
    SH_INTERPOSE(int, function, (T *object)) \
    { \
        sh_race_give(object); \
        return SH_NEXT(function)(object); \
    }

#define LOCKS(function, T) TAKES(function, object, (T *object), (object))
#define LOCKS_UNTIL(function, T) \
    TAKES(function, object, (T *object, const struct timespec *time), (object, time))
#define LOCKS_BY_CLOCK(function, T) \
    TAKES(function, object, (T *object, clockid_t clock, const struct timespec *time), \
          (object, clock, time))

/* The mutex is held again whatever the result. */
#define WAITS(function, parameters, arguments) \
    SH_INTERPOSE(int, function, parameters) \
    { \
        sh_race_give(mutex); \
        int result = SH_NEXT(function) arguments; \
        sh_race_take(mutex); \
        return result; \
    }

TAKES(pthread_join, thread, (pthread_t thread, void **value), (thread, value))
TAKES(pthread_tryjoin_np, thread, (pthread_t thread, void **value), (thread, value))
TAKES(pthread_timedjoin_np, thread, (pthread_t thread, void **value, const struct timespec *time),
      (thread, value, time))
TAKES(thrd_join, thread, (thrd_t thread, int *value), (thread, value))

LOCKS(pthread_rwlock_rdlock, pthread_rwlock_t)
LOCKS(pthread_rwlock_wrlock, pthread_rwlock_t)
LOCKS(pthread_rwlock_tryrdlock, pthread_rwlock_t)
LOCKS(pthread_rwlock_trywrlock, pthread_rwlock_t)
LOCKS_UNTIL(pthread_rwlock_timedrdlock, pthread_rwlock_t)
LOCKS_UNTIL(pthread_rwlock_timedwrlock, pthread_rwlock_t)
LOCKS_BY_CLOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t)
LOCKS_BY_CLOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t)
GIVES(pthread_rwlock_unlock, pthread_rwlock_t)

LOCKS(pthread_spin_lock, pthread_spinlock_t)
LOCKS(pthread_spin_trylock, pthread_spinlock_t)
GIVES(pthread_spin_unlock, pthread_spinlock_t)

LOCKS(sem_wait, sem_t)
LOCKS(sem_trywait, sem_t)
LOCKS_UNTIL(sem_timedwait, sem_t)
LOCKS_BY_CLOCK(sem_clockwait, sem_t)
GIVES(sem_post, sem_t)

LOCKS(mtx_lock, mtx_t)
LOCKS(mtx_trylock, mtx_t)
LOCKS_UNTIL(mtx_timedlock, mtx_t)
GIVES(mtx_unlock, mtx_t)

WAITS(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *mutex), (condition, mutex))
WAITS(pthread_cond_timedwait,
      (pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *time),
      (condition, mutex, time))
WAITS(pthread_cond_clockwait,
      (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time),
      (condition, mutex, clock, time))
WAITS(cnd_wait, (cnd_t *condition, mtx_t *mutex), (condition, mutex))
WAITS(cnd_timedwait, (cnd_t *condition, mtx_t *mutex, const struct timespec *time),
      (condition, mutex, time))
/* clang-format on */

/* Mutexes, which may be the allocator's */

static int note_lock(pthread_mutex_t *mutex, int result, const void *caller)
{
    if (result == 0 || result == EOWNERDEAD) {
        sh_allocator_note_lock(caller);
        sh_race_take(mutex);
    }
    return result;
}

/* clang-format off */
#define LOCKS_MUTEX(function, parameters, arguments) \
    SH_INTERPOSE(int, function, parameters) \
    { \
        return note_lock(mutex, SH_NEXT(function) arguments, __builtin_return_address(0)); \
    }
LOCKS_MUTEX(pthread_mutex_lock, (pthread_mutex_t *mutex), (mutex))
LOCKS_MUTEX(pthread_mutex_trylock, (pthread_mutex_t *mutex), (mutex))
LOCKS_MUTEX(pthread_mutex_timedlock, (pthread_mutex_t *mutex, const struct timespec *time),
            (mutex, time))
LOCKS_MUTEX(pthread_mutex_clocklock,
            (pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time),
            (mutex, clock, time))
/* clang-format on */

SH_EXPORTED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (!sh_allocator_note_unlock(__builtin_return_address(0)))
        sh_race_give(mutex);
    return SH_NEXT(pthread_mutex_unlock)(mutex);
}

/* Once */

static _Thread_local struct once {
    const void *control;
    void (*run)(void);
} own_once __attribute__((tls_model("initial-exec")));

static void run_once(void)
{
    struct once once = own_once;
    once.run();
    sh_race_give(once.control);
}

SH_EXPORTED int pthread_once(pthread_once_t *control, void (*run)(void))
{
    own_once = (struct once){control, run};
    int result = SH_NEXT(pthread_once)(control, run_once);
    sh_race_take(control);
    return result;
}

SH_EXPORTED void call_once(once_flag *control, void (*run)(void))
{
    own_once = (struct once){control, run};
    SH_NEXT(call_once)(control, run_once);
    sh_race_take(control);
}

/* Barriers. Rounds take turns with two objects, or a thread that wakes late would learn what a
 * quick one has done since. */

struct barrier {
    const pthread_barrier_t *address;
    atomic_uint round;
};

static pthread_mutex_t barriers_lock = PTHREAD_MUTEX_INITIALIZER;
static void *barriers; /* kept, since a thread may still be leaving when another destroys one */

static int compare_barriers(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(const pthread_barrier_t *));
}

static struct barrier *record_of(const pthread_barrier_t *address)
{
    SH_NEXT(pthread_mutex_lock)(&barriers_lock);
    struct barrier **found = tfind(&address, &barriers, compare_barriers);
    struct barrier *barrier = found ? *found : sh_alloc(1, sizeof *barrier);
    if (!found) {
        barrier->address = address;
        tsearch(barrier, &barriers, compare_barriers);
    }
    SH_NEXT(pthread_mutex_unlock)(&barriers_lock);
    return barrier;
}

SH_EXPORTED int pthread_barrier_wait(pthread_barrier_t *address)
{
    struct barrier *barrier = record_of(address);
    unsigned round = barrier->round;
    const char *object = (const char *)address + round % 2;
    sh_race_give(object);
    int result = SH_NEXT(pthread_barrier_wait)(address);
    atomic_compare_exchange_strong(&barrier->round, &round, round + 1); /* by the first to leave */
    sh_race_take(object);
    return result;
}
