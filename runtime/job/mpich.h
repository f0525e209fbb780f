/* An MPI library of MPICH's family, such as Intel's or MVAPICH, in the same process. */
#ifndef SH_RUNTIME_JOB_MPICH_H
#define SH_RUNTIME_JOB_MPICH_H

#include <stdbool.h>

/* Whether MPI_Init has been called. False too if MPI is linked statically. */
bool sh_mpich_has_started(void);

/* Whether it has opened the launcher's connection for PMI-2, through Slurm's library. */
bool sh_mpich_speaks_pmi2(void);

/* For a job of several PEs under PMIx, which such a library may know nothing of. */
void sh_mpich_warn_without_pmi(const char *routine);

#endif
