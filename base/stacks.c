#include "base/stacks.h"

#include "base/cpu.h"
#include "base/diag.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A transport or the launcher's library may be called from the program's deepest frame. */
    LIBRARY_BYTES = 64 << 10,
    /* A large frame can leap over a guard. Every loop starts on the lowest stack, whose guard is
     * wider than any frame that fits a thread's usual stack. */
    GUARD_BYTES = 256 << 10,
    LOWEST_GUARD_BYTES = 64 << 20,
    LARGEST_BORROWED_BYTES = 1 << 30, /* an unlimited stack reaches down to the program's data */
    HANDLER_BYTES = 256 << 10,
    /* The tops differ by this many cache lines, or they would all share a few sets of each cache.
     */
    COLOURS = 56,
    /* A stack takes two of the 65,530 mappings that Linux allows by default. */
    PROCESS_STACKS = 12288,
    ASSURED_STACKS = 64
};

static _Thread_local const struct sh_stacks *guarded __attribute__((tls_model("initial-exec")));
static struct sigaction earlier_action;

static size_t handler_stack_of(const struct sh_stacks *stacks)
{
    return stacks->reserved.end - HANDLER_BYTES;
}

static bool make_usable(size_t start, size_t bytes)
{
    return mprotect((void *)start, bytes, PROT_READ | PROT_WRITE) == 0;
}

void sh_stacks_reserve(const char *routine, struct sh_stacks *stacks, size_t promised, size_t most)
{
    size_t page = (size_t)getpagesize(), bytes = sh_round_up(promised + LIBRARY_BYTES, page);
    /* An odd number of pages spreads the stacks over the TLB's sets. */
    size_t stride = ((bytes + GUARD_BYTES) / page | 1) * page, total;
    for (; most; most /= 2) {
        if (__builtin_mul_overflow(most, stride, &total) || total > SIZE_MAX / 2)
            continue;
        total += LOWEST_GUARD_BYTES + HANDLER_BYTES;
        void *start =
            mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED)
            continue;
        madvise(start, total, MADV_NOHUGEPAGE);
        *stacks = (struct sh_stacks){.reserved = {(size_t)start, (size_t)start + total},
                                     .promised = promised,
                                     .bytes = bytes,
                                     .stride = stride,
                                     .capacity = most};
        if (make_usable(handler_stack_of(stacks), HANDLER_BYTES) &&
            make_usable((size_t)start + LOWEST_GUARD_BYTES, bytes))
            return;
        munmap(start, total);
    }
    sh_die(routine, "no memory for a stack of %s; lower SYMHEAP_STACK_SIZE or raise ulimit -v",
           sh_size_text(promised).text);
}

bool sh_stacks_add(struct sh_stacks *stacks, struct sh_range *stack)
{
    static atomic_size_t in_process;
    size_t start = stacks->reserved.start + LOWEST_GUARD_BYTES + stacks->count * stacks->stride;
    if (stacks->count == stacks->capacity)
        return false;
    if ((atomic_fetch_add(&in_process, 1) >= PROCESS_STACKS && stacks->count >= ASSURED_STACKS) ||
        (stacks->count && !make_usable(start, stacks->bytes))) {
        stacks->capacity = stacks->count;
        return false;
    }
    *stack =
        (struct sh_range){start, start + stacks->bytes - stacks->count % COLOURS * SH_CACHE_LINE};
    stacks->count++;
    return true;
}

/* Empty if unknown. */
static struct sh_range stack_of_thread(void)
{
    static _Thread_local struct sh_range stack;
    pthread_attr_t attributes;
    if (!stack.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start;
        size_t bytes;
        pthread_attr_getstack(&attributes, &start, &bytes);
        pthread_attr_destroy(&attributes);
        stack = (struct sh_range){(size_t)start, (size_t)start + bytes};
    }
    return stack;
}

bool sh_stacks_borrow(struct sh_stacks *stacks)
{
    struct sh_range own = stack_of_thread();
    size_t here = (size_t)__builtin_frame_address(0);
    if (here < own.start + stacks->bytes || here >= own.end)
        return false;
    size_t depth = sh_min(here - own.start, LARGEST_BORROWED_BYTES) + LOWEST_GUARD_BYTES;
    stacks->borrowed = (struct sh_range){here - sh_min(here, depth), here};
    return true;
}

void sh_stacks_return(struct sh_stacks *stacks)
{
    stacks->borrowed = (struct sh_range){0};
}

void sh_stacks_die_of_overflow(const struct sh_stacks *stacks)
{
    sh_die_at_once("shmemx_forall",
                   "an iteration overflowed its stack of %s; raise SYMHEAP_STACK_SIZE, or keep "
                   "large arrays off the stack",
                   sh_size_text(stacks->promised).text);
}

static bool holds(struct sh_range range, size_t address)
{
    return address >= range.start && address < range.end;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    size_t address = (size_t)info->si_addr;
    bool was_sent = info->si_code <= 0;
    if (guarded && !was_sent &&
        (holds(guarded->reserved, address) || holds(guarded->borrowed, address)))
        sh_stacks_die_of_overflow(guarded);
    if (earlier_action.sa_handler == SIG_IGN && was_sent)
        return;
    if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL); /* a fault then happens again */
        if (was_sent)
            raise(number);
    } else if (earlier_action.sa_flags & SA_SIGINFO) {
        earlier_action.sa_sigaction(number, info, context);
    } else {
        earlier_action.sa_handler(number);
    }
}

static void catch_faults(void)
{
    sigaction(SIGSEGV, NULL, &earlier_action);
    struct sigaction action = earlier_action; /* its mask and flags still apply */
    action.sa_sigaction = on_fault;
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, NULL);
}

void sh_stacks_guard(const struct sh_stacks *stacks)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_faults);
    stack_t present;
    sigaltstack(NULL, &present);
    bool is_ours = guarded && (size_t)present.ss_sp == handler_stack_of(guarded);
    guarded = stacks;
    if (stacks && (is_ours || present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = (void *)handler_stack_of(stacks), .ss_size = HANDLER_BYTES},
                    NULL);
    else if (is_ours)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
