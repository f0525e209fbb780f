/* The deprecated location of shmemx.h. */
#include "../shmemx.h"
