/* A PE leaves a mark in its environment: its process id, and digests of the launchers' variables.
 * Those stay as they are, because MPI may need them later. The id survives an exec, and a nested
 * launcher changes a digest. */
#include "runtime/job/identity.h"

#include "runtime/job/foreign_launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

enum sh_identity sh_identity_claim(void)
{
    if (!getenv("PMIX_NAMESPACE"))
        return SH_IDENTITY_NO_PMIX;
    char *rest = getenv(mark_name);
    if (rest && strtol(rest, &rest, 10) != getpid() && strtoull(rest, &rest, 16) == pmix_digest())
        return strtoull(rest, NULL, 16) == foreign_digest() ? SH_IDENTITY_CHILD
                                                            : SH_IDENTITY_NO_PMIX;
    char mark[64];
    snprintf(mark, sizeof mark, "%d %" PRIx64 " %" PRIx64, getpid(), pmix_digest(),
             foreign_digest());
    setenv(mark_name, mark, 1);
    return SH_IDENTITY_PE;
}
