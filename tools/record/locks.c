#include "tools/record/locks.h"

#include "tools/record/array.h"

#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct sh_held_lock *held;
static size_t count, capacity;

static struct sh_held_lock *find(const void *address)
{
    for (size_t i = count; i-- > 0;) {
        if (held[i].address == address)
            return &held[i];
    }
    return NULL;
}

void sh_locks_acquire(const void *address, const void *caller)
{
    pthread_mutex_lock(&mutex);
    held = sh_array_reserve(held, &capacity, count + 1, sizeof *held);
    held[count++] = (struct sh_held_lock){address, caller};
    pthread_mutex_unlock(&mutex);
}

void sh_locks_release(const void *address)
{
    pthread_mutex_lock(&mutex);
    struct sh_held_lock *lock = find(address);
    if (lock)
        *lock = held[--count];
    pthread_mutex_unlock(&mutex);
}

void sh_locks_clear(void)
{
    pthread_mutex_lock(&mutex);
    count = 0;
    pthread_mutex_unlock(&mutex);
}

void sh_locks_forget(const void *block, size_t bytes, size_t kept)
{
    pthread_mutex_lock(&mutex);
    for (size_t i = count; i-- > 0;) {
        size_t offset = (uintptr_t)held[i].address - (uintptr_t)block;
        if (offset >= kept && offset < bytes)
            held[i] = held[--count];
    }
    pthread_mutex_unlock(&mutex);
}

const void *sh_locks_taken_at(const void *address)
{
    pthread_mutex_lock(&mutex);
    const struct sh_held_lock *lock = find(address);
    const void *caller = lock ? lock->taken_at : NULL;
    pthread_mutex_unlock(&mutex);
    return caller;
}

size_t sh_locks_list(struct sh_held_lock *locks, size_t room)
{
    pthread_mutex_lock(&mutex);
    size_t listed = count < room ? count : room;
    for (size_t i = 0; i < listed; i++)
        locks[i] = held[i];
    pthread_mutex_unlock(&mutex);
    return listed;
}
