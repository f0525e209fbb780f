// A fault behind one of the header's C++ overloads.
#include <shmem.h>

int main()
{
    shmem_init();
    long *block = static_cast<long *>(shmem_malloc(sizeof(long)));
    shmem_p(block + 1, 1L, 0); // @overload
    shmem_finalize();
}
