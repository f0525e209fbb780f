/* The watch thread: it notices hangs and SIGUSR1, answers questions, and writes reports. */
#ifndef SH_TOOLS_HANG_WATCH_H
#define SH_TOOLS_HANG_WATCH_H

/* By this, oshrun knows a PE that runs under a script. */
#define SH_WATCH_THREAD_NAME "symheap-watch"

/* Handles SIGUSR1, unless the program does. */
void sh_watch_catch_signal(void);

/* For the other tools. The thread calls them with no lock held, and they may communicate. */
struct sh_watch_hooks {
    void (*tick)(void);
    void (*before_ending)(void); /* a hung job */
};

/* Takes a part of the area. */
void sh_watch_connect(struct sh_watch_hooks hooks);

/* Each does nothing if the thread is already in that state, or another caller is changing it.
 * Starting may die. */
void sh_watch_start(void);
void sh_watch_stop(void);

#endif
