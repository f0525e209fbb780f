#include "tools/record/threads.h"

#include "base/diag.h"
#include "tools/record/array.h"
#include "tools/record/handles.h"

_Thread_local struct sh_thread *sh_own_thread __attribute__((tls_model("initial-exec")));

static _Atomic(struct sh_thread *) first;
static atomic_int adopted;
static atomic_bool allowed;
static pthread_key_t ending_key;
static bool has_key;

/* The thread may have been cancelled within a call. */
static void retire(void *record)
{
    struct sh_thread *thread = record;
    sh_thread_show(thread, NULL, NULL);
    thread->unstarted = 0;
    while (thread->suspended_count)
        sh_thread_hide_suspended(thread, thread->suspended[0]);
    if (atomic_load(&thread->steps) & 1)
        sh_thread_leave(thread);
    sh_own_thread = NULL;
    atomic_store(&thread->alive, false);
}

static void create_key(void)
{
    has_key = pthread_key_create(&ending_key, retire) == 0;
}

static struct sh_thread *take_record(void)
{
    struct sh_thread *thread;
    for (thread = sh_threads_first(); thread; thread = thread->next) {
        if (!atomic_exchange(&thread->alive, true))
            return thread;
    }
    /* The padding keeps two threads' records off one cache line. */
    thread = sh_alloc(1, sizeof *thread + SH_CACHE_LINE);
    pthread_mutex_init(&thread->lock, NULL);
    atomic_init(&thread->alive, true);
    thread->next = atomic_load(&first);
    while (!atomic_compare_exchange_weak(&first, &thread->next, thread)) {
    }
    return thread;
}

struct sh_thread *sh_threads_adopt(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!has_key)
        sh_die(NULL, "the tools need a thread-specific key, and none is left");
    atomic_fetch_add(&adopted, 1);
    sh_own_thread = take_record();
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
        sh_own_thread->cpu_clock = clock;
    pthread_setspecific(ending_key, sh_own_thread);
    return sh_own_thread;
}

struct sh_thread *sh_threads_first(void)
{
    return atomic_load(&first);
}

const struct sh_stack *sh_thread_stack(const struct sh_thread *thread)
{
    const struct sh_stack *stack = thread->stack;
    return stack && stack->frames[0] == thread->caller ? stack : NULL;
}

void sh_threads_allow(void)
{
    atomic_store(&allowed, true);
}

bool sh_threads_are_in_use(void)
{
    return atomic_load(&allowed) || atomic_load(&adopted) > 1;
}

void sh_thread_show(struct sh_thread *thread, const struct sh_call *call, struct sh_handle *group)
{
    pthread_mutex_lock(&thread->lock);
    thread->blocking = call;
    thread->group = group;
    thread->turn = group ? atomic_fetch_add(&group->turns, 1) + 1 : 0;
    pthread_mutex_unlock(&thread->lock);
}

void sh_thread_show_suspended(struct sh_thread *thread, const struct sh_call *call)
{
    pthread_mutex_lock(&thread->lock);
    thread->suspended = sh_array_reserve(thread->suspended, &thread->suspended_capacity,
                                         thread->suspended_count + 1, sizeof(struct sh_call *));
    thread->suspended[thread->suspended_count++] = call;
    pthread_mutex_unlock(&thread->lock);
}

void sh_thread_hide_suspended(struct sh_thread *thread, const struct sh_call *call)
{
    pthread_mutex_lock(&thread->lock);
    size_t last = --thread->suspended_count, at = last;
    while (thread->suspended[at] != call)
        at--;
    memmove(&thread->suspended[at], &thread->suspended[at + 1],
            (last - at) * sizeof(struct sh_call *));
    pthread_mutex_unlock(&thread->lock);
}
