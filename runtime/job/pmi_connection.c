/* A launcher takes one init and one finalize from a task, and its replies do not say whom they are
 * for. So one thread does all the talking, for this library and for MPI. It answers MPI's init and
 * finalize itself, and passes the rest on. Callers hold no lock while they wait for it, because a
 * global exit may stop them for good. */
#include "runtime/job/pmi_connection.h"

#include "base/diag.h"
#include "base/pmi_wire.h"
#include "base/thread.h"
#include "runtime/job/mpich.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAP_US = 200, OUTPUT_NAPS = 1500 };

struct errand {
    enum { ASK, BARRIER, CLOSE } kind;
    const char *request, *reply;
    char *answer;
    int patience_s; /* or 0 */
    sem_t done;
};

static struct sh_pmi_stream launcher = {.fd = -1}, mpi = {.fd = -1};
static int errands[2]; /* a pipe of pointers */
static int public_fd;  /* the number in PMI_FD */
static pthread_t thread;
static atomic_bool in_global_exit, has_aborted;

/* The thread's own. */
static bool mpi_is_running, mpi_is_in_mid_command;
static enum { NOBODY, FOR_US, FOR_MPI } barrier; /* the one that the launcher has us in */
static struct errand *own_barrier;               /* entered, or waiting for its turn */
static char *mpi_barrier;                        /* its line, while it waits for its turn */
static bool has_passed_next_barrier;

static _Noreturn void lose_launcher(void)
{
    while (atomic_load(&has_aborted)) /* as was asked for, and the process is about to end */
        pause();
    sh_die(NULL, "the launcher has closed its PMI connection; it or another PE has probably gone");
}

static _Noreturn void lose_errands(void)
{
    sh_die(NULL, "the program has closed a descriptor of the library's; leave those open");
}

static char *copy_of(const char *line)
{
    size_t size = strlen(line) + 1;
    return memcpy(sh_alloc(size, 1), line, size);
}

/* Slurm would drop a line that it reads together with an earlier one, which has no reply yet. */
static bool send_apart(const char *line)
{
    for (int unread; ioctl(launcher.fd, SIOCOUTQ, &unread) == 0 && unread > 0;)
        usleep(NAP_US);
    return sh_pmi_send(launcher.fd, line);
}

static void tell_launcher(const char *line)
{
    if (!send_apart(line))
        lose_launcher();
}

static void release_own_barrier(void)
{
    has_passed_next_barrier = !own_barrier;
    if (own_barrier)
        sem_post(&own_barrier->done);
    own_barrier = NULL;
}

/* The launcher only counts arrivals, so a PE must not be in two barriers. */
static void enter_next_barrier(void)
{
    if (own_barrier && has_passed_next_barrier)
        release_own_barrier();
    if (barrier == NOBODY && own_barrier) {
        barrier = FOR_US;
        tell_launcher("cmd=barrier_in");
    } else if (barrier == NOBODY && mpi_barrier && !atomic_load(&in_global_exit)) {
        barrier = FOR_MPI;
        tell_launcher(mpi_barrier);
        free(mpi_barrier);
        mpi_barrier = NULL;
    }
}

static void take_launcher_line(const char *line)
{
    if (sh_pmi_is(line, "barrier_out")) {
        if (barrier == FOR_MPI && !atomic_load(&in_global_exit))
            sh_pmi_send(mpi.fd, line);
        else
            release_own_barrier();
        barrier = NOBODY;
    } else if (!sh_pmi_is(line, "response_to_init")) {
        sh_pmi_send(mpi.fd, line);
    } else if (sh_pmi_number(line, "rc", 0) != 0) {
        sh_die(NULL, "the launcher refuses PMI-1 (%.100s); start the job with oshrun", line);
    }
}

static char *ask_launcher(const char *request, const char *reply)
{
    tell_launcher(request);
    for (;;) {
        const char *line = sh_pmi_next_line(&launcher);
        if (line && sh_pmi_is(line, reply))
            return copy_of(line);
        if (line)
            take_launcher_line(line);
        else if (!sh_pmi_receive(&launcher))
            lose_launcher();
    }
}

static _Noreturn void refuse_pmi2(void)
{
    sh_die(NULL, "this program's MPI speaks PMI-2, and cannot share the launcher's connection; "
                 "have it use PMI-1 or PMIx, or start it with its own mpiexec");
}

static void take_mpi_line(const char *line)
{
    bool is_finalize = sh_pmi_is(line, "finalize");
    mpi_is_running = !is_finalize;
    if (mpi_is_in_mid_command || strncmp(line, "mcmd=", strlen("mcmd=")) == 0) {
        mpi_is_in_mid_command = strcmp(line, "endcmd") != 0;
        tell_launcher(line);
    } else if (is_finalize) {
        sh_pmi_send(mpi.fd, "cmd=finalize_ack");
    } else if (sh_pmi_is(line, "init")) {
        if (sh_pmi_number(line, "pmi_version", 1) != 1)
            refuse_pmi2();
        sh_pmi_send(mpi.fd, SH_PMI_INIT_REPLY);
    } else if (sh_pmi_is(line, "barrier_in")) {
        free(mpi_barrier);
        mpi_barrier = copy_of(line);
    } else if (sh_pmi_is(line, "get") || sh_pmi_is(line, "put")) {
        /* Awaited here, or the reply could be taken for one to us. */
        char *answer = ask_launcher(line, sh_pmi_is(line, "get") ? "get_result" : "put_result");
        sh_pmi_send(mpi.fd, answer);
        free(answer);
    } else {
        tell_launcher(line);
    }
}

static void hang_up(void)
{
    if (mpi_is_running && !atomic_load(&in_global_exit))
        dup3(launcher.fd, public_fd, O_CLOEXEC);
    else
        free(ask_launcher("cmd=finalize", "finalize_ack"));
}

/* Returns false after the last. */
static bool run_errand(void)
{
    void *address;
    if (read(errands[0], &address, sizeof address) != sizeof address)
        lose_errands();
    struct errand *errand = address;
    if (errand->kind == BARRIER) {
        own_barrier = errand;
        return true;
    }
    bool is_last = errand->kind == CLOSE;
    if (is_last)
        hang_up();
    else
        errand->answer = ask_launcher(errand->request, errand->reply);
    sem_post(&errand->done);
    return !is_last;
}

static void *serve(void *unused)
{
    for (;;) {
        const char *line;
        while ((line = sh_pmi_next_line(&mpi)))
            take_mpi_line(line);
        while ((line = sh_pmi_next_line(&launcher)))
            take_launcher_line(line);
        if (!mpi_is_in_mid_command)
            enter_next_barrier();

        struct pollfd ready[] = {{.fd = launcher.fd, .events = POLLIN},
                                 {.fd = mpi.fd, .events = POLLIN},
                                 {.fd = mpi_is_in_mid_command ? -1 : errands[0], .events = POLLIN}};
        poll(ready, sizeof ready / sizeof *ready, -1);
        if (ready[0].revents && !sh_pmi_receive(&launcher))
            lose_launcher();
        if (ready[1].revents && !sh_pmi_receive(&mpi))
            sh_pmi_close(&mpi);
        if (ready[2].revents && !run_errand())
            return unused;
    }
}

/* Returns false if the patience runs out first. */
static bool await_patiently(struct errand *errand)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += errand->patience_s;
    while (sem_timedwait(&errand->done, &deadline) != 0) {
        if (errno == ETIMEDOUT) {
            sh_warn(NULL,
                    "has waited %d s for the other PEs to call shmem_init; if one has exited "
                    "without it, end the job, because the launcher will not",
                    errand->patience_s);
            return false;
        }
    }
    return true;
}

static char *delegate(struct errand errand)
{
    void *address = &errand;
    sem_init(&errand.done, 0, 0);
    while (write(errands[1], &address, sizeof address) < 0) {
        if (errno != EINTR)
            lose_errands();
    }
    if (!errand.patience_s || !await_patiently(&errand)) {
        while (sem_wait(&errand.done) != 0)
            continue;
    }
    sem_destroy(&errand.done);
    return errand.answer;
}

void sh_pmi_connection_open(int fd)
{
    if (sh_mpich_speaks_pmi2())
        refuse_pmi2();
    int pair[2];
    public_fd = fd;
    launcher.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (launcher.fd < 0 || pipe2(errands, O_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0 ||
        dup3(pair[0], fd, O_CLOEXEC) < 0)
        sh_die(NULL, "cannot take over the launcher's PMI connection: %m; raise ulimit -n");
    close(pair[0]);
    mpi.fd = pair[1];
    /* Slurm answers a second init only with a complaint on stderr, so no reply is awaited. */
    mpi_is_running = sh_mpich_has_started();
    if (!mpi_is_running)
        tell_launcher("cmd=init pmi_version=1 pmi_subversion=1");
    thread = sh_thread_start("symheap-pmi", serve, NULL);
}

char *sh_pmi_connection_ask(const char *request, const char *reply)
{
    return delegate((struct errand){.kind = ASK, .request = request, .reply = reply});
}

void sh_pmi_connection_barrier(int patience_s)
{
    delegate((struct errand){.kind = BARRIER, .patience_s = patience_s});
}

void sh_pmi_connection_note_global_exit(void)
{
    atomic_store(&in_global_exit, true);
}

void sh_pmi_connection_close(void)
{
    delegate((struct errand){.kind = CLOSE});
    pthread_join(thread, NULL);
}

static bool is_unread_pipe(int fd)
{
    struct stat status;
    int unread;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(fd, FIONREAD, &unread) == 0 && unread > 0;
}

void sh_pmi_connection_abort(int status)
{
    atomic_store(&has_aborted, true);
    /* Hydra drops the output that it has not read by then, which says why the job ends. */
    for (int naps = 0; naps < OUTPUT_NAPS; naps++) {
        if (!is_unread_pipe(STDOUT_FILENO) && !is_unread_pipe(STDERR_FILENO))
            break;
        usleep(NAP_US);
    }
    char line[sizeof "cmd=abort exitcode=-2147483648"];
    snprintf(line, sizeof line, "cmd=abort exitcode=%d", status);
    send_apart(line);
}
