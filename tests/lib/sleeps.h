/* Hands every futex wait of the library to the test's on_sleep. Link with -ldl. */
#ifndef TESTS_SLEEPS_H
#define TESTS_SLEEPS_H

#include <dlfcn.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SYSCALL_ARGUMENTS = 6 };

struct system_call {
    long number, arguments[SYSCALL_ARGUMENTS];
};

static long on_sleep(struct system_call call);

static long make_call(struct system_call call)
{
    long (*real)(long, ...);
    const long *a = call.arguments;
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    return real(call.number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* With its timer put off so far that only a wake-up is in time. */
static long sleep_until_woken(struct system_call call)
{
    static const struct timespec limit = {.tv_sec = 15};
    call.arguments[3] = (long)&limit;
    return make_call(call);
}

/* It takes more arguments than were passed, and the last from the stack. */
__attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
    struct system_call call = {.number = number};
    va_list list;
    va_start(list, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
        call.arguments[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_futex && (int)call.arguments[1] == FUTEX_WAIT)
        return on_sleep(call);
    return make_call(call);
}

#endif
