#include "transports/modules/process_state.h"

#include "base/diag.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sh_process_state {
    struct sigaction actions[NSIG];
    sigset_t mask;
    stack_t stack;
    char **variables;
};

/* Signals */

static void block_signals(sigset_t *earlier)
{
    /* A fault that is blocked kills the process without running the program's handler. */
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, earlier);
}

static bool are_alike(const struct sigaction *one, const struct sigaction *other)
{
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&one->sa_mask, number) != sigismember(&other->sa_mask, number))
            return false;
    return one->sa_handler == other->sa_handler && one->sa_flags == other->sa_flags;
}

/* Only those that differ, since setting an action can discard a pending signal. */
static bool restore_actions(const struct sigaction kept[static NSIG])
{
    bool changed = false;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && !are_alike(&now, &kept[number])) {
            sigaction(number, &kept[number], NULL);
            changed = true;
        }
    }
    return changed;
}

static bool restore_stack(const stack_t *kept)
{
    stack_t now;
    sigaltstack(NULL, &now);
    if (now.ss_sp == kept->ss_sp && now.ss_size == kept->ss_size && now.ss_flags == kept->ss_flags)
        return false;
    sigaltstack(kept, NULL);
    return true;
}

/* The environment */

static char **copy_variables(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = sh_alloc(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(environ[i]) + 1;
        copy[i] = memcpy(sh_alloc(1, size), environ[i], size);
    }
    return copy;
}

static void free_variables(char **list)
{
    for (char **variable = list; *variable; variable++)
        free(*variable);
    free(list);
}

static bool is_listed(const char *variable, char **list)
{
    while (list && *list && strcmp(*list, variable) != 0)
        list++;
    return list && *list;
}

/* Cuts "NAME=value" down to the name. Returns the value. */
static const char *split(char *variable)
{
    char *sign = strchr(variable, '=');
    if (!sign)
        return "";
    *sign = '\0';
    return sign + 1;
}

/* Spoils the list. */
static bool restore_variables(char **kept)
{
    bool changed = false;
    char **now = copy_variables();
    for (char **variable = now; *variable; variable++) {
        if (!is_listed(*variable, kept)) {
            split(*variable);
            unsetenv(*variable);
            changed = true;
        }
    }
    free_variables(now);
    for (char **variable = kept; *variable; variable++) {
        if (!is_listed(*variable, environ)) {
            const char *value = split(*variable);
            setenv(*variable, value, 1);
            changed = true;
        }
    }
    return changed;
}

struct sh_process_state *sh_process_state_keep(void)
{
    struct sh_process_state *kept = sh_alloc(1, sizeof *kept);
    block_signals(&kept->mask);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &kept->actions[number]);
    sigaltstack(NULL, &kept->stack);
    kept->variables = copy_variables();
    return kept;
}

bool sh_process_state_restore(struct sh_process_state *kept)
{
    bool changed = restore_actions(kept->actions);
    changed |= restore_stack(&kept->stack);
    changed |= restore_variables(kept->variables);
    sh_process_state_release(kept);
    return changed;
}

void sh_process_state_release(struct sh_process_state *kept)
{
    pthread_sigmask(SIG_SETMASK, &kept->mask, NULL);
    free_variables(kept->variables);
    free(kept);
}
