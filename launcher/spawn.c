#include "launcher/spawn.h"

#include "launcher/environment.h"
#include "launcher/inherited.h"
#include "launcher/output.h"
#include "launcher/pmi_server.h"
#include "launcher/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FILES_PER_PE = 3, /* two pipes and a PMIx connection; PMI takes one more */
    OTHER_FILES = 32,
    MOST_PES = 65535, /* PMIx counts the processes of a host in 16 bits */
};

static struct words common_environment;
static bool has_tools;
static bool copies_output, offers_pmi;
static int *start_errors; /* shared with the children until they exec */

/* If oshrun itself runs under a launcher, the PEs must not find that one's server. */
static bool is_of_outer_launcher(const char *entry)
{
    return strncmp(entry, "PMIX_", 5) == 0 && strncmp(entry, "PMIX_MCA_", 9) != 0 &&
           strncmp(entry, "PMIX_INSTALL_PREFIX=", 20) != 0;
}

void spawn_take_environment(const struct options *options)
{
    for (char **entry = environ; *entry;) {
        if (is_of_outer_launcher(*entry) && strchr(*entry, '=')) {
            char *name = format_text("%.*s", (int)strcspn(*entry, "="), *entry);
            unsetenv(name); /* moves the next entry here */
            free(name);
        } else {
            words_add(&common_environment, *entry++);
        }
    }
    /* Open MPI 4 would take each PE for a job of its own, not knowing this launcher. */
    if (!getenv("OMPI_MCA_schizo"))
        environment_set(&common_environment, "OMPI_MCA_schizo=^orte");
    /* The library has C's stdout buffered by line. These two keep buffers of their own. */
    if (!getenv("PYTHONUNBUFFERED"))
        environment_set(&common_environment, "PYTHONUNBUFFERED=1");
    if (!getenv("GFORTRAN_UNBUFFERED_PRECONNECTED"))
        environment_set(&common_environment, "GFORTRAN_UNBUFFERED_PRECONNECTED=y");
    struct words of_job = environment_of_job(options);
    environment_export(&common_environment, &of_job);
    has_tools = environment_asks_for_tools(&of_job);
    words_free(&of_job);
    /* The PEs must use the store and the handshake that the server does. */
    environment_set(&common_environment, "PMIX_MCA_gds=hash");
    environment_set(&common_environment, "PMIX_MCA_psec=native");
}

static void check_directory(const char *directory)
{
    char *inside = format_text("%s/.", directory);
    if (access(inside, X_OK) != 0)
        quit(STATUS_USAGE, "--wdir '%s': cannot enter that directory: %m", directory);
    free(inside);
}

static rlim_t raise_file_limit(rlim_t wanted)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    if (files.rlim_cur < wanted && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        return raised.rlim_cur;
    return files.rlim_cur;
}

static void prepare_descriptors(int npes)
{
    rlim_t needed = (rlim_t)npes * FILES_PER_PE + OTHER_FILES, with_pmi = needed + (rlim_t)npes;
    rlim_t limit = raise_file_limit(with_pmi);
    if (limit < needed)
        quit(EXIT_FAILURE, "%d PEs need %ju open files; raise ulimit -n, or start fewer", npes,
             (uintmax_t)needed);
    offers_pmi = limit >= with_pmi;
    /* Once there are threads, each doubling of the kernel's table waits for milliseconds. */
    int last = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)(offers_pmi ? with_pmi : needed) - 1);
    if (last >= 0)
        close(last);
}

bool spawn_offers_pmi(void)
{
    return offers_pmi;
}

void spawn_prepare(const struct options *options)
{
    for (int i = 0; i < options->program_count; i++) {
        if (options->programs[i].directory)
            check_directory(options->programs[i].directory);
    }
    int npes = options_total_pes(options);
    if (npes > MOST_PES)
        quit(STATUS_USAGE, "%d PEs are too many for one host; the most is %d", npes, MOST_PES);
    prepare_descriptors(npes);
    /* A lone PE has no lines to keep apart, and a debugger wants the terminal itself. */
    copies_output = npes > 1 || output_is_styled(&options->output);
    start_errors = mmap(NULL, (size_t)npes * sizeof *start_errors, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (start_errors == MAP_FAILED)
        quit(EXIT_FAILURE, "out of memory");
}

struct launch {
    int pe;
    char **argv;
    const char *directory;
    struct words environment;
    struct binding binding;
    int out, err, pmi;
    pid_t parent;
};

/* The parent has threads, so nothing here may allocate or take a lock. */
static _Noreturn void become_pe(struct launch *launch)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launch->parent)
        _exit(EXIT_FAILURE);
    if (launch->binding.cpus)
        sched_setaffinity(0, launch->binding.size, launch->binding.cpus);
    if (launch->pe > 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (launch->out >= 0) {
        dup2(launch->out, STDOUT_FILENO);
        dup2(launch->err, STDERR_FILENO);
    }
    if (launch->pmi >= 0)
        pmi_server_hand_over(launch->pmi);
    inherited_close_others();
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    if (has_tools) /* a request for a report must not kill a script that the PE runs under */
        signal(SIGUSR1, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);

    environ = launch->environment.items; /* so that -x PATH=... is what is searched */
    const char *program = launch->argv[0];
    if (!launch->directory || chdir(launch->directory) == 0) {
        execvp(program, launch->argv);
        /* Like mpirun, find a bare name in the current directory too. */
        if (errno == ENOENT && !strchr(program, '/'))
            execv(program, launch->argv);
    }
    start_errors[launch->pe] = errno;
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

pid_t spawn_pe(int pe, const struct program *program, struct binding binding)
{
    struct launch launch = {.pe = pe,
                            .argv = program->argv.items,
                            .directory = program->directory,
                            .binding = binding,
                            .out = -1,
                            .err = -1,
                            .pmi = -1,
                            .parent = getpid()};
    for (size_t i = 0; i < common_environment.count; i++)
        words_add(&launch.environment, common_environment.items[i]);
    environment_export(&launch.environment, &program->exports);
    server_add_environment(pe, &launch.environment);

    bool ready =
        !copies_output || ((launch.out = output_open((struct origin){pe, STDOUT_FILENO})) >= 0 &&
                           (launch.err = output_open((struct origin){pe, STDERR_FILENO})) >= 0);
    if (ready && offers_pmi)
        ready = (launch.pmi = pmi_server_connect(pe, &launch.environment)) >= 0;
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        become_pe(&launch);
    int error = errno;
    if (launch.pmi >= 0)
        close(launch.pmi);
    if (launch.out >= 0)
        close(launch.out);
    if (launch.err >= 0)
        close(launch.err);
    words_free(&launch.environment);
    errno = error;
    return pid;
}

int spawn_error(int pe)
{
    return start_errors[pe];
}
