#include "launcher/pmi_server.h"

#include "base/machine.h"
#include "base/pmi_wire.h"
#include "base/thread.h"
#include "launcher/environment.h"
#include "launcher/server.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* For the other PEs to end too, or for the supervisor to find a better explanation. */
enum { DESERTION_GRACE_MS = 1000 };

enum { PATIENCE_S = 5 }; /* of silence, before it says whom a barrier waits for */

enum { LOWEST_DESCRIPTOR = 10 }; /* those below are for scripts' redirections */

struct client {
    struct sh_pmi_stream stream;
    int program;
    bool is_running; /* between init and finalize */
    bool is_in_barrier;
    bool is_refused;
};

struct pair {
    char *key, *value;
};

static int job_size, poller, reserved;

/* The thread's own, each client from its first event on. */
static struct client *clients;
static void *table; /* of pairs, for tsearch */
static int running_count, barrier_count;
static int first_gone = -1, first_deserter = -1; /* the second went while it was running */

static void answer(const struct client *client, char *line)
{
    sh_pmi_send(client->stream.fd, line);
    free(line);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct pair *)left)->key, ((const struct pair *)right)->key);
}

/* Takes over both texts. */
static void store(char *key, char *value)
{
    struct pair *entry = sh_alloc(1, sizeof *entry);
    entry->key = key;
    struct pair **found = tsearch(entry, &table, compare_keys);
    if (!found)
        quit(EXIT_FAILURE, "out of memory");
    if (*found != entry) {
        free((*found)->value);
        free(key);
        free(entry);
    }
    (*found)->value = value;
}

static char *field_or_empty(const char *line, const char *name)
{
    char *value = sh_pmi_field(line, name);
    return value ? value : format_text("%s", "");
}

static char *look_up(const char *line)
{
    struct pair wanted = {.key = field_or_empty(line, "key")};
    struct pair **found = tfind(&wanted, &table, compare_keys);
    free(wanted.key);
    return found ? format_text("cmd=get_result rc=0 msg=success value=%s", (*found)->value)
                 : format_text("cmd=get_result rc=-1 msg=key_not_found value=unknown");
}

static void set_running(struct client *client, bool is_running)
{
    running_count += is_running - client->is_running;
    client->is_running = is_running;
}

static void set_in_barrier(struct client *client, bool is_in_barrier)
{
    barrier_count += is_in_barrier - client->is_in_barrier;
    client->is_in_barrier = is_in_barrier;
}

static void enter_barrier(struct client *client)
{
    set_in_barrier(client, true);
    if (barrier_count < job_size)
        return;
    for (int pe = 0; pe < job_size; pe++) {
        set_in_barrier(&clients[pe], false);
        sh_pmi_send(clients[pe].stream.fd, "cmd=barrier_out");
    }
}

static void refuse(const struct client *client, const char *line)
{
    int pe = (int)(client - clients);
    complain("the MPI library of PE %d asks for '%.60s', but oshrun offers only PMIx and PMI-1, "
             "without spawning or a name service; use that MPI's own mpiexec",
             pe, line);
    server_post_abort(pe, EXIT_FAILURE);
}

static void serve_line(struct client *client, const char *line)
{
    if (sh_pmi_is(line, "init") && sh_pmi_number(line, "pmi_version", 1) == 1) {
        set_running(client, true);
        sh_pmi_send(client->stream.fd, SH_PMI_INIT_REPLY);
    } else if (sh_pmi_is(line, "get_maxes")) {
        sh_pmi_send(client->stream.fd, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024");
    } else if (sh_pmi_is(line, "get_appnum")) {
        answer(client, format_text("cmd=appnum appnum=%d", client->program));
    } else if (sh_pmi_is(line, "get_universe_size")) {
        answer(client, format_text("cmd=universe_size size=%d", job_size));
    } else if (sh_pmi_is(line, "get_my_kvsname")) {
        answer(client, format_text("cmd=my_kvsname kvsname=kvs_%d_0", getpid()));
    } else if (sh_pmi_is(line, "put")) {
        store(field_or_empty(line, "key"), field_or_empty(line, "value"));
        sh_pmi_send(client->stream.fd, "cmd=put_result rc=0 msg=success");
    } else if (sh_pmi_is(line, "get")) {
        answer(client, look_up(line));
    } else if (sh_pmi_is(line, "barrier_in")) {
        enter_barrier(client);
    } else if (sh_pmi_is(line, "finalize")) {
        set_running(client, false);
        sh_pmi_send(client->stream.fd, "cmd=finalize_ack");
    } else if (sh_pmi_is(line, "abort")) {
        server_post_abort((int)(client - clients), (int)sh_pmi_number(line, "exitcode", 1));
    } else if (!client->is_refused) {
        client->is_refused = true;
        refuse(client, line);
    }
}

static void serve_client(int pe)
{
    struct client *client = &clients[pe];
    if (sh_pmi_receive(&client->stream)) {
        for (const char *line; (line = sh_pmi_next_line(&client->stream));)
            serve_line(client, line);
        return;
    }
    if (first_gone < 0)
        first_gone = pe;
    if (first_deserter < 0 && client->is_running)
        first_deserter = pe;
    set_running(client, false);
    set_in_barrier(client, false);
    /* A PE between fork and exec has a copy, which would keep it in the set. */
    epoll_ctl(poller, EPOLL_CTL_DEL, client->stream.fd, NULL);
    sh_pmi_close(&client->stream);
}

/* The PE for which others may wait in vain, or -1. */
static int missed_pe(void)
{
    if (first_deserter >= 0 && running_count > 0)
        return first_deserter;
    return barrier_count > 0 ? first_gone : -1;
}

/* A script may mean an MPI program to run alone, on one of its PEs. */
static void name_awaited_pe(void)
{
    int pe = 0;
    while (clients[pe].is_running)
        pe++;
    warn_that("MPI_Init is waiting for PE %d to call it too; to run an MPI program on its "
              "own, remove PMI_FD from its environment",
              pe);
}

static void *serve(void *unused)
{
    bool has_warned = false;
    for (uint64_t deadline_ms = 0;;) {
        uint64_t now_ms = sh_now_ns() / 1000000;
        if (missed_pe() < 0)
            deadline_ms = 0;
        else if (!deadline_ms)
            deadline_ms = now_ms + DESERTION_GRACE_MS;
        else if (now_ms >= deadline_ms)
            break;
        bool may_warn = !has_warned && barrier_count > 0 && running_count < job_size;
        int wait_ms = deadline_ms ? (int)(deadline_ms - now_ms) : may_warn ? PATIENCE_S * 1000 : -1;
        struct epoll_event event;
        int count = epoll_wait(poller, &event, 1, wait_ms);
        if (count == 1) {
            serve_client((int)event.data.u32);
        } else if (count == 0 && !deadline_ms) {
            name_awaited_pe();
            has_warned = true;
        }
    }
    complain("PE %d has left while other PEs need it in MPI; make every PE call MPI_Init and "
             "MPI_Finalize",
             missed_pe());
    server_post_abort(missed_pe(), EXIT_FAILURE);
    return unused;
}

void pmi_server_reserve(void)
{
    int any = open("/dev/null", O_RDONLY | O_CLOEXEC);
    reserved = any < 0 ? -1 : fcntl(any, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (reserved < 0)
        quit(EXIT_FAILURE, "cannot open /dev/null: %m");
    close(any);
}

void pmi_server_start(const struct options *options)
{
    job_size = options_total_pes(options);
    clients = sh_alloc((size_t)job_size, sizeof *clients);
    for (int i = 0, pe = 0; i < options->program_count; i++) {
        for (int end = pe + options->programs[i].npes; pe < end; pe++)
            clients[pe].program = i;
    }
    store(format_text("PMI_process_mapping"), format_text("(vector,(0,1,%d))", job_size));
    poller = epoll_create1(EPOLL_CLOEXEC);
    if (poller < 0)
        quit(EXIT_FAILURE, "cannot watch the PEs' connections: %m");
    pthread_detach(sh_thread_start("oshrun-pmi", serve, NULL));
}

static void set_number(struct words *environment, const char *name, uintmax_t number)
{
    char *assignment = format_text("%s=%ju", name, number);
    environment_set(environment, assignment);
    free(assignment);
}

int pmi_server_connect(int pe, struct words *environment)
{
    int pair[2];
    struct stat status;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0 ||
        fstat(pair[1], &status) != 0)
        return -1;
    clients[pe].stream.fd = pair[0];
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = (uint32_t)pe};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, pair[0], &event) != 0)
        return -1;
    set_number(environment, "PMI_FD", (uintmax_t)reserved);
    set_number(environment, "PMI_RANK", (uintmax_t)pe);
    set_number(environment, "PMI_SIZE", (uintmax_t)job_size);
    set_number(environment, SH_PMI_OSHRUN_SOCKET, status.st_ino);
    return pair[1];
}

void pmi_server_hand_over(int connection)
{
    dup2(connection, reserved);
}
