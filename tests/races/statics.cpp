// One thread initialises a local static, and the others send it.
#include <shmem.h>

#include <thread>

long received[3];

static const long *own_number()
{
    static const long number = shmem_my_pe();
    return &number;
}

static void send(int index)
{
    shmem_long_put(received + index, own_number(), 1, (shmem_my_pe() + 1) % shmem_n_pes());
}

int main()
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    std::thread first(send, 0), second(send, 1);
    send(2);
    first.join();
    second.join();
    shmem_finalize();
}
