/* Whether the launcher's variables are meant for this process. A PE's children inherit them. */
#ifndef SH_RUNTIME_JOB_IDENTITY_H
#define SH_RUNTIME_JOB_IDENTITY_H

enum sh_identity {
    SH_IDENTITY_PE,      /* of the job that PMIx's variables name */
    SH_IDENTITY_CHILD,   /* of a PE, with no launcher in between */
    SH_IDENTITY_NO_PMIX, /* alone, or a task of some other launcher */
};

/* At the first init. If this process is a PE, its descendants will know that they are not. */
enum sh_identity sh_identity_claim(void);

#endif
