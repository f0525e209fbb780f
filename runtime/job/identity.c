/* A PE leaves a mark in its environment: its process id, and digests of the launchers' variables.
 * Those stay as they are, because MPI may need them later. The id survives an exec, and a nested
 * launcher changes a digest. */
#include "runtime/job/identity.h"

#include "runtime/job/foreign_launcher.h"

#include <inttypes.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char mark_name[] = "_SYMHEAP_PE";

static bool claimed; /* also in a child that was forked before init, which may be the one to init */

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
    if (rest && !claimed && strtol(rest, &rest, 10) != getpid() &&
        strtoull(rest, &rest, 16) == pmix_digest())
        return strtoull(rest, NULL, 16) == foreign_digest() ? SH_IDENTITY_CHILD
                                                            : SH_IDENTITY_NO_PMIX;
    char mark[64];
    snprintf(mark, sizeof mark, "%d %" PRIx64 " %" PRIx64, getpid(), pmix_digest(),
             foreign_digest());
    setenv(mark_name, mark, 1);
    claimed = true;
    return SH_IDENTITY_PE;
}

static bool contains(const struct dl_phdr_info *object, uintptr_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static bool needs_library(const struct dl_phdr_info *object, const ElfW(Dyn) * entries)
{
    static const char library[] = "libshmem.so";
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    }
    if (!contains(object, names)) /* the loader does not relocate a read-only table */
        names += object->dlpi_addr;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strncmp((const char *)names + entry->d_un.d_val, library, strlen(library)) == 0)
            return true;
    }
    return false;
}

/* The first object is the executable. */
static int check_executable(struct dl_phdr_info *object, size_t size, void *is_linked)
{
    (void)size;
    bool linked = contains(object, (uintptr_t)mark_name);
    for (int i = 0; !linked && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_DYNAMIC)
            linked = needs_library(object, (const void *)(object->dlpi_addr + segment->p_vaddr));
    }
    *(bool *)is_linked = linked;
    return 1;
}

/* For children started before init. A shell or a debugger that has the library only through
 * LD_PRELOAD is not the PE, but on its way to start it. */
__attribute__((constructor(101))) static void claim_if_linked(void)
{
    bool is_linked = false;
    dl_iterate_phdr(check_executable, &is_linked);
    if (is_linked)
        sh_identity_claim();
}
