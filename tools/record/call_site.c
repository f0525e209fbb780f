#include "tools/record/call_site.h"

#include "tools/record/symbols.h"
#include "tools/record/threads.h"

#include <string.h>

/* This thread's last call while the library was not running. */
static _Thread_local struct {
    const struct sh_routine *routine;
    const void *caller;
} untimely;

void sh_call_site_note_untimely(const struct sh_call *call)
{
    untimely.routine = call->routine;
    untimely.caller = call->caller;
}

/* The call that a thread entered last need not be that of the iteration which fails. */
static const void *caller_within(const struct sh_thread *thread, const char *routine)
{
    for (size_t i = 0; i < thread->suspended_count; i++) {
        if (strcmp(thread->suspended[i]->routine->name, routine) == 0)
            return strcmp(thread->routine->name, routine) == 0 ? thread->caller
                                                               : thread->suspended[i]->caller;
    }
    return thread->caller;
}

struct sh_origin sh_call_site(const char *routine)
{
    static struct sh_text site; /* only one thread gets to die */
    static char lines[SH_MOST_LINES];
    const struct sh_thread *thread = sh_own_thread;
    const void *caller;
    if (thread && thread->steps & 1)
        caller = caller_within(thread, routine);
    else if (untimely.routine && strcmp(untimely.routine->name, routine) == 0)
        caller = untimely.caller;
    else
        return (struct sh_origin){0};
    site = sh_site_text(caller);
    if (caller)
        sh_lines_add(lines, NULL, sh_stack_text(sh_stack_from(caller)).text);
    return (struct sh_origin){site.text, lines};
}
