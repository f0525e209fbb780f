/* What launcher.c needs of a launcher's protocol. */
#ifndef SH_RUNTIME_JOB_PROTOCOL_H
#define SH_RUNTIME_JOB_PROTOCOL_H

#include "base/job.h"

struct sh_protocol {
    /* Once a process. Fills in `me`, `npes`, `host_pes`, `host_size` and the two exchanges. */
    void (*connect)(const char *routine, struct sh_job *job);
    /* As in base/job.h, but no key is used twice, and `get` returns NULL for an unknown one. */
    void (*put)(const char *key, const void *bytes, size_t size);
    void *(*get)(int pe, const char *key, size_t *size);

    /* As in launcher.h. The first two may be NULL. */
    void (*note_idle)(bool idle);
    void (*note_global_exit)(void);
    void (*exit_barrier)(void);
    void (*disconnect)(void);
    void (*abort)(int status);
    bool may_overlook_deaths;
};

extern const struct sh_protocol sh_pmix_protocol, sh_pmi_protocol;

#endif
