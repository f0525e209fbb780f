// PE 0 calls shmem_global_exit(7) while every PE has unflushed C++ output. The argument says what
// the other PEs are doing, or what is wrong with their exit handlers.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <shmem.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

static std::ofstream file;
static std::vector<long> table(1 << 20, 1);
static std::string how;

static void use_table()
{
    for (const volatile long *entries = table.data();;) {
        for (size_t i = 0; i < 1 << 20; i += 512) {
            if (entries[i] != 1)
                std::puts("read freed memory");
        }
    }
}

static void troubled_handler()
{
    if (how == "collective")
        shmem_barrier_all();
    if (how == "crash")
        std::abort();
    if (how == "delegate") { // as the table's destructor would, and leaving time to notice
        std::fill(table.begin(), table.end(), 0);
        usleep(100000);
    }
    while (how == "stuck")
        pause();
}

int main(int argc, char **argv)
{
    std::ios::sync_with_stdio(false);
    how = argc > 1 ? argv[1] : "";
    shmem_init();
    int me = shmem_my_pe();
    file.open("file-" + std::to_string(me));
    file << "0\n";
    std::cout << "output of PE " << me << "\n";
    if (me != 0 || how == "collective")
        std::atexit(troubled_handler);
    if (me != 0 && how == "delegate")
        std::thread(use_table).detach();
    shmem_barrier_all();

    if (me == 0 || how == "race")
        shmem_global_exit(7);
    if (how == "return")
        return 0;
    if (how == "compute")
        use_table();
    for (long line = 1; how == "write"; line++)
        file << std::to_string(line) + std::string(2000, ' ') + "\n";
    while (how == "allocate") {
        void *volatile block = std::malloc(5000);
        std::free(block);
    }
    for (FILE *zeros = std::fopen("/dev/zero", "r"); how == "read";) {
        static char block[1 << 16];
        if (std::fread(block, sizeof block, 1, zeros) != 1)
            std::puts("the read was cut short");
    }
    if (how == "sleep") {
        sleep(60);
        std::puts("woke early");
    }
    shmem_finalize();
}
