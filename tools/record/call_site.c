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

const char *sh_call_site(const char *routine)
{
    static struct sh_text site; /* only one thread gets to die */
    const struct sh_thread *thread = sh_own_thread;
    if (thread && thread->steps & 1)
        site = sh_site_text(caller_within(thread, routine));
    else if (untimely.routine && strcmp(untimely.routine->name, routine) == 0)
        site = sh_site_text(untimely.caller);
    else
        return NULL;
    return site.text;
}
