/* A PE's one connection to a PMI launcher, which it shares with any MPI library in the process. */
#ifndef SH_RUNTIME_JOB_PMI_CONNECTION_H
#define SH_RUNTIME_JOB_PMI_CONNECTION_H

/* Takes over the socket `fd`. MPI finds a stand-in under that number. */
void sh_pmi_connection_open(int fd);

/* Any thread may ask. Returns the launcher's next line that has the command `reply`, for the caller
 * to free. */
char *sh_pmi_connection_ask(const char *request, const char *reply);

/* Over the whole job, by one thread at a time. Unless `patience_s` is 0, it warns after that long
 * that a PE may have skipped its init, and waits on. */
void sh_pmi_connection_barrier(int patience_s);

/* From now on MPI passes no barrier, and one that it waits in counts as this library's next. */
void sh_pmi_connection_note_global_exit(void);

/* Says goodbye, or leaves that to an MPI library that is still running. */
void sh_pmi_connection_close(void);

/* Needs no memory and no other thread. */
void sh_pmi_connection_abort(int status);

#endif
