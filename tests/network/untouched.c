/* The network leaves the process as the program set it up: through init, a private context,
 * finalize, and all of that again. */
#include "expect.h"

#include <dlfcn.h>
#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { CODE_BYTES = 16, LIBC_RESTORER_FLAG = 0x04000000, WORDS = 1 << 15 };

static const char *const memory_functions[] = {"mmap",   "munmap",  "mremap", "madvise",
                                               "shmat",  "shmdt",   "brk",    "sbrk",
                                               "malloc", "realloc", "free"};

static struct sigaction actions[NSIG];
static sigset_t mask;
static stack_t stack;
static unsigned char code[LENGTH(memory_functions)][CODE_BYTES];
static char **environment;

static void handle(int number)
{
    (void)number;
}

static size_t count_variables(char **list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

static void set_up(void)
{
    static char own_stack[1 << 16];
    stack = (stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack};
    EXPECT_EQUAL(sigaltstack(&stack, NULL), 0);
    struct sigaction own = {.sa_handler = handle, .sa_flags = SA_RESTART};
    EXPECT_EQUAL(sigaction(SIGHUP, &own, NULL), 0);
    EXPECT_EQUAL(sigaction(SIGUSR2, &own, NULL), 0);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &actions[number]);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (size_t i = 0; i < LENGTH(memory_functions); i++)
        memcpy(code[i], dlsym(RTLD_DEFAULT, memory_functions[i]), CODE_BYTES);
    environment = calloc(count_variables(environ) + 1, sizeof *environment);
    EXPECT(environment);
    memcpy(environment, environ, count_variables(environ) * sizeof *environment);
}

static void expect_signals(void)
{
    sigset_t mask_now;
    pthread_sigmask(SIG_SETMASK, NULL, &mask_now);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now = {0};
        sigaction(number, NULL, &now);
        EXPECT_EQUAL(now.sa_handler == actions[number].sa_handler ? 0 : number, 0);
        EXPECT_EQUAL((now.sa_flags ^ actions[number].sa_flags) & ~LIBC_RESTORER_FLAG, 0);
        EXPECT_EQUAL(sigismember(&mask_now, number), sigismember(&mask, number));
    }
    stack_t stack_now;
    EXPECT_EQUAL(sigaltstack(NULL, &stack_now), 0);
    EXPECT(stack_now.ss_sp == stack.ss_sp && stack_now.ss_size == stack.ss_size);
}

static void expect_memory_functions(void)
{
    for (size_t i = 0; i < LENGTH(memory_functions); i++)
        EXPECT_EQUAL(memcmp(code[i], dlsym(RTLD_DEFAULT, memory_functions[i]), CODE_BYTES), 0);
}

/* Starting the job is the business of these, with or without a network. */
static bool is_the_launchers(const char *variable)
{
    return strstr(variable, "PMIX_") || strstr(variable, "PMI_") || strstr(variable, "SYMHEAP_");
}

static void expect_among(char **variables, char **list)
{
    for (; *variables; variables++) {
        char **match = list;
        while (*match && strcmp(*match, *variables) != 0)
            match++;
        if (!*match && !is_the_launchers(*variables))
            expect_failed(__FILE__, __LINE__, "no change to ", *variables);
    }
}

static void expect_environment(void)
{
    expect_among(environ, environment);
    expect_among(environment, environ);
}

static bool has_line(const char *path, const char *text)
{
    bool found = false;
    FILE *file = fopen(path, "r");
    EXPECT(file);
    for (char line[512]; !found && fgets(line, sizeof line, file);)
        found = strstr(line, text);
    fclose(file);
    return found;
}

static void expect_no_shared_memory(void)
{
    EXPECT(!has_line("/proc/self/maps", "ucx_shm"));
    EXPECT(!has_line("/proc/self/maps", "/SYSV"));
}

static bool takes_sigusr1(const char *status_path)
{
    static const char field[] = "SigBlk:";
    unsigned long long blocked = 0;
    FILE *file = fopen(status_path, "r");
    EXPECT(file);
    for (char line[512]; fgets(line, sizeof line, file);)
        if (strncmp(line, field, strlen(field)) == 0)
            blocked = strtoull(line + strlen(field), NULL, 16);
    fclose(file);
    return !(blocked >> (SIGUSR1 - 1) & 1);
}

/* Other threads would take the signals that the program means to wait for. PMIx may have one. */
static void expect_deaf_threads(void)
{
    glob_t threads;
    size_t hearing = 0;
    EXPECT_EQUAL(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++)
        hearing += takes_sigusr1(threads.gl_pathv[i]);
    globfree(&threads);
    EXPECT(hearing <= 2);
}

/* New pages at one address, where a stale registration would send the old ones. */
static void put_from_replaced_pages(shmem_ctx_t context)
{
    static long inbox[WORDS];
    long *source = NULL;
    for (long round = 1; round <= 3; round++) {
        source = mmap(source, sizeof inbox, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (source ? MAP_FIXED : 0), -1, 0);
        EXPECT(source != MAP_FAILED);
        source[0] = source[WORDS - 1] = round;
        shmem_ctx_long_put(context, inbox, source, WORDS, (shmem_my_pe() + 1) % shmem_n_pes());
        shmem_ctx_quiet(context);
        shmem_barrier_all();
        EXPECT(inbox[0] == round && inbox[WORDS - 1] == round);
        shmem_barrier_all();
    }
    munmap(source, sizeof inbox);
}

static void expect_untouched(const char *only)
{
    static const struct {
        const char *name;
        void (*expect)(void);
    } aspects[] = {
        {"signals", expect_signals},         {"memory-functions", expect_memory_functions},
        {"environment", expect_environment}, {"shared-memory", expect_no_shared_memory},
        {"threads", expect_deaf_threads},
    };
    for (size_t i = 0; i < LENGTH(aspects); i++)
        if (!only || strcmp(only, aspects[i].name) == 0)
            aspects[i].expect();
}

int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    set_up();
    for (int round = 0; round < 2; round++) {
        shmem_init();
        expect_untouched(only);
        shmem_ctx_t context;
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
        put_from_replaced_pages(context);
        expect_untouched(only);
        shmem_finalize();
        expect_untouched(only);
    }
    return 0;
}
