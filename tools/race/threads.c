#include "tools/race/threads.h"

#include "tools/race/allocator.h"
#include "tools/race/local.h"
#include "tools/race/releases.h"
#include "tools/race/watched.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/threads.h"

#include <errno.h>

enum { SLOTS = 16384, MOST_OBJECTS = SLOTS / 2, SHARED_CLOCKS = 1024 };

static atomic_bool is_listening;
static _Thread_local struct {
    bool is_within, is_in_handler, is_forking;
    int saved_errno;
} own __attribute__((tls_model("initial-exec")));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object {
    const volatile void *address;
    struct sh_clock clock;
} objects[SLOTS];
static size_t object_count;
static struct sh_clock shared_clocks[SHARED_CLOCKS]; /* for the objects beyond the most */
static atomic_bool any_is_given;

bool sh_race_is_within_library(void)
{
    return own.is_within ||
           (sh_own_thread && atomic_load_explicit(&sh_own_thread->steps, memory_order_relaxed) & 1);
}

void sh_race_disregard_thread(void)
{
    own.is_within = true;
}

bool sh_race_set_in_handler(bool is_in_handler)
{
    bool was_in_handler = own.is_in_handler;
    own.is_in_handler = is_in_handler;
    return was_in_handler;
}

void sh_race_threads_listen(bool on)
{
    is_listening = on;
}

struct sh_agent *sh_race_enter(void)
{
    if (sh_race_is_within_library() || sh_allocator_is_locked() || own.is_in_handler ||
        own.is_forking || !is_listening || !sh_tools_open_inits())
        return NULL;
    own.is_within = true;
    own.saved_errno = errno;
    return sh_agent_self();
}

void sh_race_leave(void)
{
    errno = own.saved_errno;
    own.is_within = false;
}

/* An object that has never been given to has an empty one. */
static struct sh_clock *clock_of(const volatile void *address, bool gives)
{
    uint64_t hash = sh_hash_mix(0, (uintptr_t)address);
    size_t at = hash % SLOTS;
    while (objects[at].clock.count && objects[at].address != address)
        at = (at + 1) % SLOTS;
    if (!objects[at].clock.count && object_count == MOST_OBJECTS)
        return &shared_clocks[hash % SHARED_CLOCKS];
    object_count += gives && !objects[at].clock.count;
    objects[at].address = address;
    return &objects[at].clock;
}

static void give_for(struct sh_agent *agent, const volatile void *object)
{
    sh_agent_publish(agent);
    pthread_mutex_lock(&lock);
    struct sh_clock *clock = clock_of(object, true);
    sh_clock_join(clock, agent->clock.entries, agent->clock.count);
    sh_clock_tidy(clock);
    any_is_given = true;
    pthread_mutex_unlock(&lock);
    sh_agent_tick(agent, 0); /* the taker's quiet does not complete what this thread issues next */
}

void sh_race_take_for(struct sh_agent *agent, const volatile void *object)
{
    if (!any_is_given)
        return;
    pthread_mutex_lock(&lock);
    const struct sh_clock *clock = clock_of(object, false);
    sh_agent_learn(agent, clock->entries, clock->count, 0);
    pthread_mutex_unlock(&lock);
}

static void act_on(const volatile void *object,
                   void (*act)(struct sh_agent *, const volatile void *))
{
    struct sh_agent *agent = sh_race_enter();
    if (!agent)
        return;
    sh_local_close_streams(agent);
    act(agent, object);
    sh_race_leave();
}

void sh_race_give(const volatile void *object)
{
    act_on(object, give_for);
}

void sh_race_take(const volatile void *object)
{
    act_on(object, sh_race_take_for);
}

/* The language's atomics may be on a word that other PEs see too. */

static void release_word(struct sh_agent *agent, const volatile void *word)
{
    const void *symmetric;
    int owner = sh_local_owner_of((const void *)word, &symmetric);
    if (owner >= 0) {
        sh_local_finish_stores(agent);
        sh_release(agent, (struct sh_release){.owner = owner, .slot = sh_slot_of(symmetric)});
    }
    give_for(agent, word);
}

static void acquire_word(struct sh_agent *agent, const volatile void *word)
{
    const void *symmetric;
    int owner = sh_local_owner_of((const void *)word, &symmetric);
    void *loop = sh_tools.runtime->hold_iterations();
    if (owner >= 0)
        sh_acquire(agent, owner, sh_slot_of(symmetric));
    sh_tools.runtime->release_iterations(loop);
    sh_race_take_for(agent, word);
}

static void on_release(const volatile void *word)
{
    act_on(word, release_word);
}

static void on_acquire(const volatile void *word)
{
    act_on(word, acquire_word);
}

static struct sh_stream *on_access(uintptr_t address, size_t bytes, bool writes, const void *caller)
{
    struct sh_agent *agent = sh_race_enter();
    if (!agent)
        return NULL;
    sh_local_open_stream(agent, (struct sh_range){address, address + bytes}, writes, caller);
    sh_race_leave();
    return agent->streams;
}

/* For pthread_join. The agent is gone afterwards, and later destructors must not bring it back. */
static void on_thread_end(struct sh_agent *agent)
{
    sh_race_give((void *)pthread_self());
    sh_race_disregard_thread();
    for (; agent->open_count; agent->open_count--) /* left from before a finalize */
        agent->streams[agent->open_streams[agent->open_count - 1]].caller = NULL;
}

/* These go round the handlers of an allocator, which holds all its locks in between. */
static void before_fork(void)
{
    own.is_forking = true;
}

static void after_fork(void)
{
    own.is_forking = false;
}

void sh_race_threads_prepare(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
    sh_agents_prepare(on_thread_end);
    sh_race_hooks.access = on_access;
    sh_race_hooks.release = on_release;
    sh_race_hooks.acquire = on_acquire;
}
