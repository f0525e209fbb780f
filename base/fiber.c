#include "base/fiber.h"

#include "base/diag.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <ucontext.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#endif

/* Weak, since it is the program that brings a sanitizer or C++. */
#define IF_LINKED extern __attribute__((weak, visibility("default")))
IF_LINKED void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
IF_LINKED void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
IF_LINKED void *__tsan_get_current_fiber(void);
IF_LINKED void *__tsan_create_fiber(unsigned flags);
IF_LINKED void __tsan_switch_to_fiber(void *fiber, unsigned flags);
IF_LINKED struct sh_exceptions *__cxa_get_globals(void);

struct sh_fiber_details {
    void (*entry)(void *);
    void *argument;
    ucontext_t *context; /* NULL if sh_stack_switch works */
    fenv_t modes;        /* the thread's, on the way to this context */

    /* For the sanitizers. */
    const void *bottom;
    size_t size;
    void *fake_stack, *tsan_fiber;
    struct sh_fiber_details *came_from;
};

/* makecontext passes no pointers. */
static _Thread_local struct sh_fiber_details *entering;

bool sh_fibers_are_sanitized(void)
{
    return __sanitizer_start_switch_fiber || __tsan_create_fiber;
}

struct sh_fiber_thread sh_fiber_thread(void)
{
    static _Thread_local struct sh_exceptions none;
    return (struct sh_fiber_thread){&errno, __cxa_get_globals ? __cxa_get_globals() : &none,
                                    sh_stack_switch_works() && !sh_fibers_are_sanitized()};
}

static void arrive(struct sh_fiber_details *own)
{
    if (own->context)
        fesetenv(&own->modes);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(own->fake_stack, &own->came_from->bottom,
                                        &own->came_from->size);
}

static void start(void *details)
{
    struct sh_fiber_details *own = details;
    arrive(own);
    own->entry(own->argument);
}

static void start_context(void)
{
    start(entering);
}

void sh_fiber_create_home(struct sh_fiber *fiber)
{
    fiber->details = sh_alloc(1, sizeof *fiber->details);
    if (!sh_stack_switch_works())
        fiber->details->context = sh_alloc(1, sizeof(ucontext_t));
}

static void prepare_context(struct sh_fiber_details *details)
{
    getcontext(details->context);
    details->context->uc_stack =
        (stack_t){.ss_sp = (void *)details->bottom, .ss_size = details->size};
    makecontext(details->context, start_context, 0);
}

void sh_fiber_create(struct sh_fiber *fiber, struct sh_range stack, void (*entry)(void *),
                     void *argument)
{
    sh_fiber_create_home(fiber);
    struct sh_fiber_details *details = fiber->details;
    details->entry = entry;
    details->argument = argument;
    details->bottom = (void *)stack.start;
    details->size = sh_range_size(stack);
    details->tsan_fiber = __tsan_create_fiber ? __tsan_create_fiber(0) : NULL;
    (void)VALGRIND_STACK_REGISTER(stack.start, stack.end);
    if (details->context)
        prepare_context(details);
    else
        fiber->saved = sh_stack_prepare((void *)stack.end, start, details);
}

/* swapcontext would bring back the signal mask and the floating-point modes of an earlier loop.
 * Apart, so that no caller keeps a thread-local address across a switch. */
__attribute__((noinline)) static void note_entering(struct sh_fiber_details *details)
{
    entering = details;
    pthread_sigmask(SIG_BLOCK, NULL, &details->context->uc_sigmask);
    fegetenv(&details->modes);
}

void sh_fiber_switch_slowly(const struct sh_fiber_thread *thread, struct sh_fiber *from,
                            struct sh_fiber *to)
{
    struct sh_fiber_details *own = from->details, *next = to->details;
    struct sh_exceptions exceptions = *thread->exceptions;
    *thread->exceptions = (struct sh_exceptions){0};
    next->came_from = own;
    if (own->context)
        note_entering(next);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&own->fake_stack, next->bottom, next->size);
    if (__tsan_switch_to_fiber) {
        own->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(next->tsan_fiber, 0); /* which orders the two, as a thread would */
    }
    if (own->context)
        swapcontext(own->context, next->context);
    else
        sh_stack_switch(&from->saved, to->saved);
    arrive(own);
    *thread->exceptions = exceptions;
}
