/* With -include, each blocking put loses its last byte, which the program should notice. */
#include <shmem.h>

#undef shmem_putmem
#define shmem_putmem(dest, source, bytes, pe) shmem_putmem(dest, source, (bytes)-1, pe)
