/* loader LIBRARY [threaded]: uses the library through dlopen, as an interpreter would. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *library;
static long global;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "failed: %s\n", what);
        _exit(EXIT_FAILURE);
    }
}

static void *find(const char *name)
{
    void *symbol = dlsym(library, name);
    require(symbol != NULL, name);
    return symbol;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void use_library(void)
{
    void (*init)(void) = find("shmem_init"), (*finalize)(void) = find("shmem_finalize");
    void (*barrier)(void) = find("shmem_barrier_all");
    int (*my_pe)(void) = find("shmem_my_pe"), (*n_pes)(void) = find("shmem_n_pes");
    void *(*allocate)(size_t) = find("shmem_malloc");
    void *(*pointer)(const void *, int) = find("shmem_ptr");
    void (*put)(long *, long, int) = find("shmem_long_p");

    init();
    int next = (my_pe() + 1) % n_pes();
    long *word = allocate(sizeof *word);
    put(word, next + 1, next);
    put(&global, next + 2, next);
    barrier();
    require(*word == my_pe() + 1 && global == my_pe() + 2, "the puts arrive");
    printf("heap %s, globals %s\n", pointer(word, next) ? "direct" : "network",
           pointer(&global, next) ? "direct" : "network");
    fflush(stdout);
    finalize();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    require(argc < 3 || pthread_create(&thread, NULL, idle, NULL) == 0, "a thread starts");
    library = dlopen(argv[1], RTLD_NOW);
    require(library != NULL, "the library loads");
    use_library();
    dlclose(library);

    pid_t child = fork();
    if (child == 0) {
        *(volatile long *)&global = 0;
        _exit(EXIT_SUCCESS);
    }
    require(waitpid(child, NULL, 0) == child && *(volatile long *)&global != 0,
            "a child has its own globals after dlclose");
    return 0;
}
