/* Whether the launcher's variables are meant for this process. A PE's children inherit them. */
#ifndef SH_RUNTIME_JOB_IDENTITY_H
#define SH_RUNTIME_JOB_IDENTITY_H

enum sh_identity {
    SH_IDENTITY_PMIX,    /* a PE of the job that PMIx's variables name */
    SH_IDENTITY_PMI,     /* a PE of the job at the other end of PMI_FD */
    SH_IDENTITY_ALONE,   /* a PE's child with no launcher in between, or PMI's only task */
    SH_IDENTITY_UNKNOWN, /* alone, or a task of some other launcher */
};

/* At the first init. If this process is a PE, its descendants will know that they are not. */
enum sh_identity sh_identity_claim(void);

#endif
