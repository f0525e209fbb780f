// A fault behind one of the header's C++ overloads.
#include <shmem.h>

#if defined(TUNED) && defined(__x86_64__)
__attribute__((target("arch=core2")))
#endif
int main()
{
    shmem_init();
    long *block = static_cast<long *>(shmem_malloc(sizeof(long)));
    shmem_p(block + 1, 1L, 0); // @overload
    shmem_finalize();
}
