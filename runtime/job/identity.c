/* A PE leaves a mark in its environment: its process id, and digests of the launchers' variables.
 * Those stay as they are, because MPI may need them later. The id survives an exec, and a nested
 * launcher changes a digest. */
#include "runtime/job/identity.h"

#include "base/pmi_wire.h"
#include "runtime/job/foreign_launcher.h"
#include "runtime/job/mpich.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char mark_name[] = "_SYMHEAP_PE";

/* FNV-1a, over the value and its terminator. */
static uint64_t add_variable(uint64_t digest, const char *name)
{
    const char *value = getenv(name) ? getenv(name) : "";
    do {
        digest = (digest ^ (unsigned char)*value) * 0x100000001b3;
    } while (*value++);
    return digest;
}

static uint64_t pmix_digest(void)
{
    return add_variable(add_variable(1, "PMIX_NAMESPACE"), "PMIX_RANK");
}

static uint64_t foreign_digest(void)
{
    uint64_t digest = 1;
    for (size_t i = 0; sh_foreign_launcher_variable(i); i++)
        digest = add_variable(digest, sh_foreign_launcher_variable(i));
    return digest;
}

static bool has_value(const char *variable, uintmax_t number)
{
    return getenv(variable) && strtoumax(getenv(variable), NULL, 10) == number;
}

/* The socket in PMI_FD, or -1. The variable is also inherited where the socket is not, and the
 * number may then be any other file's; a launcher's is half of a pair that another process made.
 * Launchers do not hand on another's socket, so this one outranks PMIx's variables. */
static int pmi_socket(void)
{
    const char *text = getenv("PMI_FD");
    if (!text || !*text)
        return -1;
    int fd = (int)strtol(text, NULL, 10);
    struct sockaddr_un peer;
    struct ucred maker;
    socklen_t peer_size = sizeof peer, maker_size = sizeof maker;
    if (getpeername(fd, (struct sockaddr *)&peer, &peer_size) != 0 ||
        peer_size != sizeof peer.sun_family ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &maker_size) != 0 || maker.pid == getpid())
        return -1;
    return fd;
}

static bool is_from_oshrun(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && has_value(SH_PMI_OSHRUN_SOCKET, status.st_ino);
}

static void leave_mark(void)
{
    char mark[64];
    snprintf(mark, sizeof mark, "%d %" PRIx64 " %" PRIx64, getpid(), pmix_digest(),
             foreign_digest());
    setenv(mark_name, mark, 1);
}

enum sh_identity sh_identity_claim(void)
{
    int fd = pmi_socket();
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    if (fd >= 0 && !is_from_oshrun(fd)) {
        leave_mark();
        return has_value("PMI_SIZE", 1) ? SH_IDENTITY_ALONE : SH_IDENTITY_PMI;
    }
    char *rest = getenv(mark_name);
    if (rest && strtol(rest, &rest, 10) != getpid() && strtoull(rest, &rest, 16) == pmix_digest())
        return strtoull(rest, NULL, 16) == foreign_digest() ? SH_IDENTITY_ALONE
                                                            : SH_IDENTITY_UNKNOWN;
    if (!getenv("PMIX_NAMESPACE"))
        return SH_IDENTITY_UNKNOWN;
    sh_mpich_withdraw_offer(); /* first, since the mark covers those variables */
    leave_mark();
    return SH_IDENTITY_PMIX;
}
