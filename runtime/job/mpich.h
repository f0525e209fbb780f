/* An MPI library of MPICH's family, such as Intel's or MVAPICH, in the same process. */
#ifndef SH_RUNTIME_JOB_MPICH_H
#define SH_RUNTIME_JOB_MPICH_H

#include <stdbool.h>

/* Whether MPI_Init has been called. False too if MPI is linked statically. */
bool sh_mpich_has_started(void);

/* Whether it has opened the launcher's connection for PMI-2, through Slurm's library. */
bool sh_mpich_speaks_pmi2(void);

/* Removes oshrun's PMI variables, unless this process may still need them. They would make an MPI
 * program that the PE starts look for a socket which it has not inherited. */
void sh_mpich_withdraw_offer(void);

/* For a job of several PEs under PMIx, which such a library may know nothing of. Warns once. */
void sh_mpich_warn_without_pmi(const char *routine);

#endif
