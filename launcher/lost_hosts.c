#include "launcher/lost_hosts.h"

#include "base/settings.h"
#include "launcher/environment.h"
#include "launcher/prterun_parameters.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

int lost_hosts_patience(const struct words *of_job)
{
    enum { LONGEST = 24 * 3600 };
    static const char name[] = "SYMHEAP_PEER_TIMEOUT";
    char *value = environment_setting(of_job, name);
    if (*value)
        setenv(name, value, 1);
    else
        unsetenv(name);
    free(value);
    struct sh_error error;
    if (!sh_settings_load(&error) || sh_settings.peer_timeout <= 0)
        return 0;
    double seconds = sh_settings.peer_timeout;
    return seconds < 1 ? 1 : seconds > LONGEST ? LONGEST : (int)seconds;
}

/* How long a connection may go unanswered. One lost packet is no stall. */
static int stall_limit(int patience)
{
    return patience < 4 ? 2 : patience / 2;
}

/* PRRTE 4 has renamed these, and each version ignores the other's names. The user's choice under
 * either name stands. */
static void set_keepalive(struct words *command, const char *parameter, int value)
{
    char *before_4 = format_text("oob_tcp_keepalive_%s", parameter);
    char *from_4 = format_text("prte_keepalive_%s", parameter);
    if (!prterun_has_parameter(before_4) && !prterun_has_parameter(from_4)) {
        prterun_add_parameter(command, before_4, value);
        prterun_add_parameter(command, from_4, value);
    }
    free(before_4);
    free(from_4);
}

/* The keepalive makes an idle connection show a stall, and ends the daemon beyond it. It expires
 * after the watcher has acted, because prterun would take the loss for a success, and before a PE
 * gives up, because that sets off a message, and TCP probes only while none is under way. */
void lost_hosts_add_keepalive(struct words *command, int patience)
{
    int interval = patience < 8 ? 1 : patience / 8;
    set_keepalive(command, "time", interval);
    set_keepalive(command, "intvl", interval);
    set_keepalive(command, "probes", stall_limit(patience) / interval + 2);
}

static bool owns_socket(pid_t owner, unsigned long inode)
{
    char *path = format_text("/proc/%d/fd", (int)owner);
    DIR *descriptors = opendir(path);
    free(path);
    if (!descriptors)
        return false;
    bool found = false;
    struct stat file;
    for (const struct dirent *entry; !found && (entry = readdir(descriptors));)
        found = fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0 &&
                S_ISSOCK(file.st_mode) && file.st_ino == inode;
    closedir(descriptors);
    return found;
}

/* A connection whose data or probes the other host's kernel does not acknowledge. */
struct stall {
    unsigned long inode;
    char peer[INET6_ADDRSTRLEN];
    int seconds; /* 0 if there is no such connection */
};

/* The kernel prints an address as one or four 32-bit words, each in its own byte order. */
static void name_peer(struct stall *stall, const char *hex)
{
    enum { DIGITS = 8 };
    uint32_t words[4] = {0};
    size_t count = strlen(hex) / DIGITS;
    for (size_t i = 0; i < count; i++) {
        char word[DIGITS + 1] = "";
        memcpy(word, hex + i * DIGITS, DIGITS);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, stall->peer, sizeof stall->peer);
}

static bool read_stall(const char *line, struct stall *stall)
{
    char peer[33], state[3], retransmissions[9], probes[11], inode[21];
    if (sscanf(line, "%*s %*s %32[0-9A-F]%*s %2s %*s %*s %8s %*s %10s %20s", peer, state,
               retransmissions, probes, inode) != 5)
        return false;
    *stall = (struct stall){.inode = strtoul(inode, NULL, 10), .seconds = 1};
    name_peer(stall, peer);
    return strtoul(state, NULL, 16) == TCP_ESTABLISHED &&
           (strtoul(retransmissions, NULL, 16) || strtoul(probes, NULL, 10));
}

/* The stall of a second ago if it lasts, or else `found`, or else any other. */
static struct stall follow_stall(const char *path, pid_t owner, struct stall earlier,
                                 struct stall found)
{
    struct stall stall;
    FILE *table = fopen(path, "r");
    if (!table)
        return found;
    for (char line[256]; fgets(line, sizeof line, table);) {
        if (!read_stall(line, &stall))
            continue;
        if (earlier.seconds && stall.inode == earlier.inode) {
            found = stall;
            found.seconds += earlier.seconds;
        } else if (!found.seconds && owns_socket(owner, stall.inode)) {
            found = stall;
        }
    }
    fclose(table);
    return found;
}

static void kill_siblings(pid_t parent)
{
    char *path = format_text("/proc/%d/task/%d/children", (int)parent, (int)parent);
    FILE *children = fopen(path, "r");
    free(path);
    if (!children)
        return;
    int pid;
    for (char word[16]; fscanf(children, "%15s", word) == 1;) {
        if (parse_count(word, &pid) && pid != getpid())
            kill(pid, SIGKILL);
    }
    fclose(children);
}

static _Noreturn void watch_prterun(pid_t prterun, int patience)
{
    enum { GRACE_SECONDS = 2, MORE_REQUESTS = 3 };
    struct stall stall = {0};
    while (stall.seconds < stall_limit(patience)) {
        sleep(1);
        struct stall of_ipv4 = follow_stall("/proc/net/tcp", prterun, stall, (struct stall){0});
        stall = follow_stall("/proc/net/tcp6", prterun, stall, of_ipv4);
    }
    complain("the host at %s has not answered prterun for %d s, so the job ends; check that host "
             "and the network, or raise SYMHEAP_PEER_TIMEOUT",
             stall.peer, stall.seconds);
    kill(prterun, SIGTERM); /* it ends the PEs that it can reach */
    sleep(GRACE_SECONDS);
    kill_siblings(prterun);                   /* the ssh to the lost host would outlive it */
    for (int i = 0; i < MORE_REQUESTS; i++) { /* asked often enough, it stops waiting */
        kill(prterun, SIGTERM);
        sleep(1);
    }
    kill(prterun, SIGKILL);
    _exit(EXIT_FAILURE);
}

/* The watcher is a child of prterun and dies with it, so that signals, the terminal and the exit
 * status are still prterun's own. */
void lost_hosts_watch(int patience)
{
    pid_t prterun = getpid();
    if (fork() != 0)
        return;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != prterun)
        _exit(EXIT_SUCCESS);
    watch_prterun(prterun, patience);
}
