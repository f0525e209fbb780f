/* What happens when a PE's process forks, exits or fails. */
#ifndef SH_RUNTIME_JOB_EXIT_HOOKS_H
#define SH_RUNTIME_JOB_EXIT_HOOKS_H

/* Once a process, before anything can fail. */
void sh_exit_hooks_install(void);

/* Upcalls to the tools. No lock that a transfer needs is held, so they may communicate and die. */
struct sh_exit_hooks {
    /* On a PE that exits without having finalized, before it waits for the others. */
    void (*before_implicit_finalize)(void);
    /* On every PE once all have finalized or exited, while communication still works. */
    void (*after_last_finalize)(void);
};
void sh_exit_hooks_set(struct sh_exit_hooks chosen);

/* Completes this PE's traffic, waits until every PE has done so, and closes the network. */
void sh_end_communication(void);

#endif
