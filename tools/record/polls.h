/* Noticing a thread whose calls keep getting the answers that they got before. */
#ifndef SH_TOOLS_RECORD_POLLS_H
#define SH_TOOLS_RECORD_POLLS_H

#include "tools/record/threads.h"

struct sh_poll {
    const struct sh_routine *routine;
    const void *caller, *address;
    int pe;
    uint64_t answer;
};

/* At the end of a call that has read something. */
void sh_polls_note(struct sh_thread *thread, struct sh_poll poll);

/* At the end of any call that has not taken the shortcut. */
void sh_polls_note_call(struct sh_thread *thread, const struct sh_call *call,
                        struct sh_result result);

/* Whether the thread's latest calls, many in a row, were such. */
bool sh_polls_are_repeating(const struct sh_thread *thread);

#endif
