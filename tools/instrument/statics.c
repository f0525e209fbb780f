/* C++'s local statics. Their guard is tested by instrumented code, but set by the C++ library. */
#include "tools/instrument/atomics.h"

int __real___cxa_guard_acquire(void *guard);
void __real___cxa_guard_release(void *guard);

SH_HOOK(int, __wrap___cxa_guard_acquire, (void *guard))
{
    int must_initialise = __real___cxa_guard_acquire(guard);
    sh_after_atomic_read(guard, __ATOMIC_ACQUIRE);
    return must_initialise;
}

SH_HOOK(void, __wrap___cxa_guard_release, (void *guard))
{
    sh_before_atomic_write(guard, __ATOMIC_RELEASE);
    __real___cxa_guard_release(guard);
}
