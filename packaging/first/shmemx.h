/* Compilers search /usr/include and /usr/local/include last, whatever -I says, and so would prefer
 * the shmemx.h beside Open MPI's mpi.h. This folder is one that they do search first. */
#include "../../shmemx.h"
