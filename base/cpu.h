/* What depends on the processor or the compiler. Only stack_switch.c may also assume one. */
#ifndef SH_BASE_CPU_H
#define SH_BASE_CPU_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SH_CACHE_LINE 64

#define SH_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SH_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SH_INLINE static inline __attribute__((always_inline))
/* On extern data, saves the load through the global offset table. */
#define SH_HIDDEN __attribute__((visibility("hidden")))

/* For a function that sets a hint, which other threads read with a plain load on their fastest
 * path. Either value is right for them. */
#define SH_UNORDERED_STORES __attribute__((noinline, no_sanitize("thread")))

/* Compiles a function once per vector width; the loader picks the widest that the CPU has.
 * TSan is not yet running when the loader does so. Only for static functions: GCC exports the
 * resolver of any other, whatever its visibility. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SH_VECTOR_CLONES __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define SH_VECTOR_CLONES
#endif

SH_INLINE void sh_cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

SH_INLINE void sh_cpu_prefetch_for_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* glibc 2.36 copies these sizes by `rep movsb`, which on AMD EPYC is 20 times slower if
 * `dest` is a little further into its page than `source`, as a large block from malloc is. */
SH_INLINE bool sh_cpu_slows_memmove(const void *dest, const void *source, size_t bytes)
{
#if defined(__x86_64__)
    return bytes >= 2048 && bytes < 1 << 20 &&
           ((uintptr_t)dest - (uintptr_t)source - 1) % 4096 < 31;
#else
    (void)dest, (void)source, (void)bytes;
    return false;
#endif
}

/* Earlier stores become visible before later stores. */
SH_INLINE void sh_cpu_order_stores(void)
{
#ifdef __SANITIZE_THREAD__ /* which does not model fences */
    static atomic_int word;
    atomic_fetch_add(&word, 0);
#else
    atomic_thread_fence(memory_order_release);
#endif
}

#ifdef __SANITIZE_THREAD__
__attribute__((weak)) atomic_int sh_cpu_other_processes;
#endif

/* Two threads of a PE may be ordered only by way of other PEs, which ThreadSanitizer cannot see.
 * This tells it that order may enter or leave the process here, and does nothing otherwise. */
SH_INLINE void sh_cpu_note_order_through_peers(void)
{
#ifdef __SANITIZE_THREAD__
    atomic_fetch_add(&sh_cpu_other_processes, 0);
#endif
}

/* Earlier stores are visible everywhere before any later load or store. */
SH_INLINE void sh_cpu_complete_stores(void)
{
#ifdef __SANITIZE_THREAD__
    sh_cpu_order_stores();
#elif defined(__x86_64__)
    /* Below the stack pointer, so that the return address is not held up behind the lock. */
    __asm__ volatile("lock addl $0, -64(%%rsp)" : : : "memory", "cc");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

#endif
