#include "runtime/job/mpich.h"

#include "base/diag.h"
#include "base/pmi_wire.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* These references make the linker export them from a program that has MPI linked statically. */
__attribute__((weak, visibility("default"))) int PMPI_Init(int *, char ***);
__attribute__((weak, visibility("default"))) int PMPI_Init_thread(int *, char ***, int, int *);

static bool needs_no_warning;

struct search {
    const char *prefix;
    int to_skip;
    const char *path;
};

static int match(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const char *name = strrchr(object->dlpi_name, '/');
    search->path = object->dlpi_name;
    return name && strncmp(name + 1, search->prefix, strlen(search->prefix)) == 0 &&
           search->to_skip-- == 0;
}

/* A loaded library whose name starts with `prefix` and which offers `symbol`, to be closed; or
 * NULL. The global scope would not do, since Python keeps its modules' libraries out of that. */
static void *open_loaded(const char *prefix, const char *symbol)
{
    for (int tried = 0;; tried++) {
        struct search search = {prefix, tried, NULL};
        if (!dl_iterate_phdr(match, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (library && dlsym(library, symbol))
            return library;
        if (library)
            dlclose(library);
    }
}

/* The symbol stands behind MPI_DUP_FN, and so is part of the ABI that the family shares. */
static void *open_mpich(void)
{
    return open_loaded("libmpi", "MPIR_Dup_fn");
}

bool sh_mpich_has_started(void)
{
    void *library = open_mpich();
    if (!library)
        return false;
    int (*query)(int *) = (int (*)(int *))dlsym(library, "PMPI_Initialized"), started = 0;
    if (query)
        query(&started);
    dlclose(library);
    return started;
}

bool sh_mpich_speaks_pmi2(void)
{
    static const char query[] = "PMI2_Initialized";
    void *library = open_loaded("libpmi2.", query);
    if (!library)
        return false;
    bool started = ((int (*)(void))dlsym(library, query))();
    dlclose(library);
    return started;
}

static bool close_if_open(void *library)
{
    return library && dlclose(library) == 0;
}

static bool may_start_later(void)
{
    if (close_if_open(open_mpich()))
        return !sh_mpich_has_started();
    return (PMPI_Init || PMPI_Init_thread) && !close_if_open(open_loaded("libmpi", "PMPI_Init"));
}

void sh_mpich_withdraw_offer(void)
{
    if (!getenv(SH_PMI_OSHRUN_SOCKET) || may_start_later())
        return;
    needs_no_warning = sh_mpich_has_started();
    unsetenv("PMI_FD");
    unsetenv("PMI_RANK");
    unsetenv("PMI_SIZE");
    unsetenv(SH_PMI_OSHRUN_SOCKET);
}

void sh_mpich_warn_without_pmi(const char *routine)
{
    /* By the last, Intel's MPI is told to load PMIx. */
    if (needs_no_warning || getenv("PMI_RANK") || getenv("I_MPI_PMI_LIBRARY"))
        return;
    void *library = open_mpich();
    if (!library)
        return;
    needs_no_warning = true;
    if (!dlsym(library, "PMIx_Init"))
        sh_warn(routine, "this program's MPI needs PMI, which is not on offer, so it takes every "
                         "PE for rank 0 of 1; use MPI's own mpiexec or srun --mpi=pmi2, or oshrun "
                         "on one host, with MPI loaded before shmem_init and ulimit -n to spare");
    dlclose(library);
}
