#include "tools/race/allocator.h"

#include "tools/record/job.h"

#include <link.h>
#include <stdlib.h>

/* Too many for a thread's cache, and for glibc to raise its threshold for mmap when they are freed.
 */
enum { UNCACHED_BYTES = 33 << 20 };

static _Atomic uintptr_t code_start, code_end;

static _Thread_local struct {
    volatile bool is_probing; /* volatile, as compilers take malloc to touch no variables */
    const void *volatile locker;
    unsigned locks;
} own __attribute__((tls_model("initial-exec")));

/* Returns -1 if the locker is in the executable. */
static int find_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (uintptr_t)own.locker - start >= segment->p_memsz)
            continue;
        if (!*object->dlpi_name)
            return -1;
        code_start = start;
        code_end = start + segment->p_memsz;
        return 1;
    }
    return 0;
}

void sh_allocator_probe(void)
{
    own.is_probing = true;
    void *volatile block = malloc(UNCACHED_BYTES);
    free(block);
    own.is_probing = false;
    if (own.locker && dl_iterate_phdr(find_code, NULL) < 0)
        sh_tools.runtime->die("--check-races",
                              "the program has a malloc of its own, whose mutexes look like the "
                              "program's; link that as a shared library, or leave it out");
}

static bool is_allocators(const void *code)
{
    return (uintptr_t)code < code_end && (uintptr_t)code >= code_start;
}

void sh_allocator_note_lock(const void *caller)
{
    if (own.is_probing && !own.locker)
        own.locker = caller;
    if (own.locks || is_allocators(caller))
        own.locks++;
}

/* The caller alone would not tell after a tail call, nor the count for a lock before the probe. */
bool sh_allocator_note_unlock(const void *caller)
{
    if (!own.locks)
        return is_allocators(caller);
    own.locks--;
    return true;
}

bool sh_allocator_is_locked(void)
{
    return own.locks;
}
