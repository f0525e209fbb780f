/* With -DPLUGIN, a library that overruns a block. Without, a program that is not linked to libshmem
 * and loads that library as an interpreter would. */
#ifdef PLUGIN
#include <shmem.h>

void run(void);

void run(void)
{
    shmem_init();
    char *block = shmem_malloc(4);
    shmem_putmem(block, "hello", 5, 0); /* @plugin */
    shmem_finalize();
}
#else
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!plugin)
        return 2;
    ((void (*)(void))dlsym(plugin, "run"))();
    return 0;
}
#endif
