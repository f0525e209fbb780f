/* Serves PMI-1 to the PEs of a one-host job, for an MPI library of MPICH's family, which knows no
 * PMIx. Symheap itself never uses it. An abort becomes an event of server.h. */
#ifndef SH_LAUNCHER_PMI_SERVER_H
#define SH_LAUNCHER_PMI_SERVER_H

#include "launcher/options.h"

/* Sets aside the descriptor that each PE gets its connection as. Call before inherited_record. */
void pmi_server_reserve(void);

void pmi_server_start(const struct options *options);

/* Returns the PE's end of a new connection, which closes on exec; or -1 with errno set. Adds the
 * variables that name it. */
int pmi_server_connect(int pe, struct words *environment);

/* For a forked child, with its end of the connection: takes no lock. */
void pmi_server_hand_over(int connection);

#endif
