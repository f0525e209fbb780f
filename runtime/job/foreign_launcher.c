#include "runtime/job/foreign_launcher.h"

#include "base/diag.h"
#include "base/pmi_wire.h"

#include <stdlib.h>

enum meaning {
    TASKS,      /* in the whole job */
    HOST_TASKS, /* on this host, so that 1 proves nothing */
    RANK,
    CONNECTION,
    SETTING_FOR_TASKS /* the same as TASKS, but users set it too, so it is no sign of a launch */
};

/* Only what a launched task has. A batch script has SLURM_NTASKS and SLURM_PROCID too, and under
 * Flux it may keep FLUX_TASK_RANK and PALS's variables from the job that holds the allocation. The
 * variables of PMI that oshrun sets are for MPI alone. */
static const struct sign {
    const char *variable;
    enum meaning meaning;
    const char *unless;
} signs[] = {
    {"PMI_SIZE", TASKS, SH_PMI_OSHRUN_SOCKET}, /* PALS, or a launcher whose socket is lost */
    {"SLURM_STEP_NUM_TASKS", TASKS, NULL},     /* srun */
    {"FLUX_JOB_SIZE", TASKS, NULL},            /* flux run */
    {"JSM_NAMESPACE_SIZE", TASKS, NULL},       /* jsrun */
    {"OMPI_COMM_WORLD_SIZE", TASKS, NULL},     /* Open MPI before PMIx */
    {"MV2_COMM_WORLD_SIZE", TASKS, NULL},      /* MVAPICH's mpirun_rsh */
    {"MPIRUN_NPROCS", TASKS, NULL},
    {"PMI_RANK", RANK, SH_PMI_OSHRUN_SOCKET},
    {"PMI_ID", RANK, NULL}, /* Hydra with -pmi-port, which gives no size */
    {"PMI_PORT", CONNECTION, NULL},
    {"PMI_FD", CONNECTION, SH_PMI_OSHRUN_SOCKET},
    {"MPI_LOCALNRANKS", HOST_TASKS, NULL},
    {"PALS_RANKID", RANK, "FLUX_URI"},
    {"PALS_LOCAL_SIZE", HOST_TASKS, "FLUX_URI"},
    {"ALPS_APP_PE", RANK, NULL}, /* aprun */
    {"MP_CHILD", RANK, NULL},    /* IBM's poe */
    {"MP_PROCS", SETTING_FOR_TASKS, NULL},
};
enum { SIGN_COUNT = sizeof signs / sizeof *signs };

const char *sh_foreign_launcher_variable(size_t index)
{
    return index < SIGN_COUNT ? signs[index].variable : NULL;
}

static _Noreturn void refuse(const char *routine, const char *variable)
{
    if (getenv("PMI_FD") && *getenv("PMI_FD") && !getenv(SH_PMI_OSHRUN_SOCKET))
        sh_die(routine,
               "PMI_FD=%.40s, but the launcher's socket is not open there; have wrappers leave it "
               "open, and call this before MPI_Finalize",
               getenv("PMI_FD"));
    sh_die(routine,
           "%s=%.40s, but the launcher offers no PMIx and no PMI_FD; use oshrun, mpiexec without "
           "-pmi-port, srun --mpi=pmix or --mpi=pmi2, or oshrun -np 1 for a job of one PE",
           variable, getenv(variable));
}

void sh_foreign_launcher_refuse(const char *routine)
{
    const char *first_sign = NULL;
    bool is_only_task = false;
    for (const struct sign *sign = signs; sign < signs + SIGN_COUNT; sign++) {
        const char *value = getenv(sign->variable);
        if (!value || !*value || (sign->unless && getenv(sign->unless)))
            continue;
        long number = strtol(value, NULL, 10);
        is_only_task |=
            (sign->meaning == TASKS || sign->meaning == SETTING_FOR_TASKS) && number == 1;
        if (sign->meaning == SETTING_FOR_TASKS)
            continue;
        /* One launcher's only task can be another's daemon, so a sign of several tasks wins. */
        if (sign->meaning != CONNECTION && number > (sign->meaning == RANK ? 0 : 1))
            refuse(routine, sign->variable);
        if (!first_sign)
            first_sign = sign->variable;
    }
    if (first_sign && !is_only_task)
        refuse(routine, first_sign);
}
