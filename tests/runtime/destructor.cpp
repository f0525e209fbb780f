// A static object that frees symmetric memory when the program ends.
#include <cstring>
#include <shmem.h>

static struct Owner {
    void *block = nullptr;
    bool guarded = false;

    ~Owner()
    {
        int initialized = 1;
        if (guarded)
            shmem_query_initialized(&initialized);
        if (initialized)
            shmem_free(block);
    }
} owner;

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    shmem_init();
    owner.block = shmem_malloc(64);
    owner.guarded = std::strcmp(how, "guarded") == 0;
    if (std::strcmp(how, "unfinalized") != 0)
        shmem_finalize();
}
