/* The deprecated location of shmem.h. */
#include "../shmem.h"
