/* Turns Symheap into a library that errs, crashes, hangs and has no teams. */
#include <shmem.h>
#include <signal.h>
#include <unistd.h>

#undef SHMEM_MINOR_VERSION
#define SHMEM_MINOR_VERSION 4

#define shmem_long_g(source, pe) (shmem_long_g(source, pe) + 1)
#define shmem_long_atomic_fetch_add(dest, value, pe) ((void)(dest), raise(SIGKILL))
#define shmem_putmem(dest, source, bytes, pe) ((void)(dest), (void)(source), (void)(bytes), pause())
