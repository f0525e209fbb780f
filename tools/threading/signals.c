/* The detector keeps out of signal handlers: it allocates, and one may have interrupted malloc. */
#include "tools/threading/interpose.h"

#include <signal.h>

typedef void plain_handler(int);
typedef void informed_handler(int, siginfo_t *, void *);

static _Atomic(plain_handler *) plain_handlers[NSIG];
static _Atomic(informed_handler *) informed_handlers[NSIG];

static void run_plain(int number)
{
    bool was_in_handler = sh_race_set_in_handler(true);
    plain_handlers[number](number);
    sh_race_set_in_handler(was_in_handler);
}

static void run_informed(int number, siginfo_t *info, void *context)
{
    bool was_in_handler = sh_race_set_in_handler(true);
    informed_handlers[number](number, info, context);
    sh_race_set_in_handler(was_in_handler);
}

static bool is_signal(int number)
{
    return number > 0 && number < NSIG;
}

/* What the program has set for a signal. */
struct handlers {
    plain_handler *plain;
    informed_handler *informed;
};

static struct handlers handlers_of(int number)
{
    return is_signal(number) ? (struct handlers){plain_handlers[number], informed_handlers[number]}
                             : (struct handlers){NULL, NULL};
}

static void stand_in(int number, struct sigaction *action)
{
    plain_handler *handler = action->sa_handler;
    if (!is_signal(number) || handler == SIG_DFL || handler == SIG_IGN || handler == SIG_ERR ||
        handler == run_plain || action->sa_sigaction == run_informed)
        return;
    if (action->sa_flags & SA_SIGINFO) {
        informed_handlers[number] = action->sa_sigaction;
        action->sa_sigaction = run_informed;
    } else {
        plain_handlers[number] = handler;
        action->sa_handler = run_plain;
    }
}

static void reveal(struct sigaction *action, struct handlers handlers)
{
    if (action->sa_handler == run_plain)
        action->sa_handler = handlers.plain;
    else if (action->sa_sigaction == run_informed)
        action->sa_sigaction = handlers.informed;
}

SH_EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct handlers earlier = handlers_of(number);
    struct sigaction copy;
    if (action) {
        copy = *action;
        stand_in(number, &copy);
    }
    int result = SH_NEXT(sigaction)(number, action ? &copy : NULL, old);
    if (result == 0 && old)
        reveal(old, earlier);
    return result;
}

static plain_handler *install(plain_handler *(*next)(int, plain_handler *), int number,
                              plain_handler *handler)
{
    struct handlers earlier = handlers_of(number);
    struct sigaction action = {.sa_handler = handler};
    stand_in(number, &action);
    action.sa_handler = next(number, action.sa_handler);
    reveal(&action, earlier);
    return action.sa_handler;
}

SH_EXPORTED plain_handler *signal(int number, plain_handler *handler)
{
    return install(SH_NEXT(signal), number, handler);
}

/* glibc's signal in strict C. */
SH_EXPORTED plain_handler *__sysv_signal(int number, plain_handler *handler)
{
    return install(SH_NEXT(__sysv_signal), number, handler);
}

/* The other way out of a handler. <setjmp.h> may rename these, so they go by their symbols. */

typedef void jump(void *place, int value);

/* clang-format off */
#define JUMP(name) \
    SH_EXPORTED jump jump_by_##name __asm__(#name); \
    void jump_by_##name(void *place, int value) \
    { \
        static _Atomic sh_function next; \
        if (!next) \
            next = sh_find_next(#name); \
        sh_race_set_in_handler(false); \
        ((jump *)atomic_load(&next))(place, value); \
    }
JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
/* clang-format on */
