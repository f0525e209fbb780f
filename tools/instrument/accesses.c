/* Loads, stores, and the calls that compilers turn them into. */
#include "tools/instrument/hooks.h"

#include <dlfcn.h>

static const struct sh_race_hooks absent;
const struct sh_race_hooks *sh_detector = &absent;

static struct sh_stream closed[SH_STREAMS];
static _Thread_local struct sh_stream *streams __attribute__((tls_model("initial-exec"))) = closed;

/* Each instrumented file calls this from a constructor. */
SH_HOOK(void, __tsan_init, (void))
{
    static bool has_looked;
    const struct sh_race_hooks *found =
        has_looked ? NULL : dlsym(RTLD_DEFAULT, SH_RACE_HOOKS_SYMBOL);
    if (found)
        sh_detector = found;
    else if (!has_looked)
        dlerror(); /* the program must not find our failure there */
    has_looked = true;
}

__attribute__((noinline)) static void open_stream(uintptr_t address, size_t bytes, bool writes,
                                                  const void *caller)
{
    struct sh_stream *own = sh_detector->access(address, bytes, writes, caller);
    if (own)
        streams = own;
}

SH_INLINE bool is_watched(uintptr_t address, size_t bytes)
{
    const struct sh_watched_range *watched = sh_detector->watched;
#pragma GCC unroll 4
    for (size_t i = 0; i < SH_WATCHED_RANGES; i++) {
        uintptr_t start = __atomic_load_n(&watched[i].start, __ATOMIC_RELAXED);
        uintptr_t length = __atomic_load_n(&watched[i].bytes, __ATOMIC_RELAXED);
        if (SH_UNLIKELY(address + bytes - 1 - start < length + bytes - 1) && length)
            return true;
    }
    return false;
}

SH_INLINE void note(const void *pointer, size_t bytes, bool writes, const void *caller)
{
    uintptr_t address = (uintptr_t)pointer;
    struct sh_stream *stream = &streams[sh_stream_index(caller)];
    if (SH_LIKELY(stream->caller == caller)) {
        if (SH_LIKELY(stream->end == address)) {
            stream->end = address + bytes;
            return;
        }
        if (address >= stream->start && address + bytes <= stream->end)
            return;
    }
    if (is_watched(address, bytes))
        open_stream(address, bytes, writes, caller);
}

#define ACCESS(name, bytes, writes)                                \
    SH_HOOK(void, name, (const void *address))                     \
    {                                                              \
        note(address, bytes, writes, __builtin_return_address(0)); \
    }
#define SIZED(bytes)                                   \
    ACCESS(__tsan_read##bytes, bytes, false)           \
    ACCESS(__tsan_write##bytes, bytes, true)           \
    ACCESS(__tsan_unaligned_read##bytes, bytes, false) \
    ACCESS(__tsan_unaligned_write##bytes, bytes, true)
SIZED(1)
SIZED(2)
SIZED(4)
SIZED(8)
SIZED(16)
ACCESS(__tsan_vptr_read, sizeof(void *), false)
ACCESS(__tsan_vptr_update, sizeof(void *), true)

static void note_range(const void *address, size_t bytes, bool writes, const void *caller)
{
    if (bytes)
        note(address, bytes, writes, caller);
}

SH_HOOK(void, __tsan_read_range, (const void *address, size_t bytes))
{
    note_range(address, bytes, false, __builtin_return_address(0));
}

SH_HOOK(void, __tsan_write_range, (const void *address, size_t bytes))
{
    note_range(address, bytes, true, __builtin_return_address(0));
}

/* The detector finds callers by unwinding. */
SH_HOOK(void, __tsan_func_entry, (const void *caller))
{
    (void)caller;
}

SH_HOOK(void, __tsan_func_exit, (void)) {}

/* The linker's --wrap sends the program's calls here. Newer compilers use the other names. */

void *__real_memset(void *dest, int value, size_t bytes);
void *__real_memmove(void *dest, const void *source, size_t bytes);

#define SETS(name)                                                  \
    SH_HOOK(void *, name, (void *dest, int value, size_t bytes))    \
    {                                                               \
        note_range(dest, bytes, true, __builtin_return_address(0)); \
        return __real_memset(dest, value, bytes);                   \
    }
SETS(__wrap_memset)
SETS(__tsan_memset)

/* One caller has one stream, so the read's is closed before the write's opens. */
static void note_copy(void *dest, const void *source, size_t bytes, const void *caller)
{
    if (bytes && is_watched((uintptr_t)source, bytes))
        open_stream((uintptr_t)source, bytes, false, caller);
    if (bytes && is_watched((uintptr_t)dest, bytes))
        open_stream((uintptr_t)dest, bytes, true, caller);
}

#define COPIES(name)                                                      \
    SH_HOOK(void *, name, (void *dest, const void *source, size_t bytes)) \
    {                                                                     \
        note_copy(dest, source, bytes, __builtin_return_address(0));      \
        return __real_memmove(dest, source, bytes);                       \
    }
COPIES(__wrap_memcpy)
COPIES(__wrap_memmove)
COPIES(__tsan_memcpy)
COPIES(__tsan_memmove)
