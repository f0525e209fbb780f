/* A program that reaches the library only through a class. `wrappers MODE` has the second of two
 * callers overrun, race, hang, poll, or name no PE. */
#include <shmem.h>
#include <string>

template <class T> struct remote {
    T *address;
    int pe;
    void put(size_t i, T value)
    {
        shmem_putmem(address + i, &value, sizeof value, pe); /* @in_put */
    }
    void await(T value)
    {
        shmem_wait_until(address, SHMEM_CMP_EQ, value);
    }
    void poll(T value)
    {
        while (shmem_g(address, pe) != value) {
        }
    }
};

static void first(remote<long> words)
{
    for (int i = 0; i < 8; i++)
        words.put(i, i); /* @in_first */
}

static void second(remote<long> words, const std::string &mode)
{
    if (mode == "no_pe")
        words.pe = 99;
    for (int i = 0; i < (mode == "overrun" ? 9 : 3); i++)
        words.put(i, i); /* @in_second */
    if (mode == "lambda")
        [&] { words.put(8, 0); }(); /* @in_lambda */
    if (mode == "hang")
        words.await(1); /* @awaits */
    if (mode == "poll")
        words.poll(1); /* @polls */
}

int main(int, char **argv)
{
    shmem_init();
    std::string mode = argv[1];
    remote<long> words{static_cast<long *>(shmem_malloc(64)), (shmem_my_pe() + 1) % shmem_n_pes()};
    first(words);
    if (mode != "race")
        shmem_barrier_all();
    second(words, mode); /* @in_main */
    shmem_finalize();
}
