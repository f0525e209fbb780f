#include "tools/threading/openmp.h"

static char created_tasks, finished_tasks;

void sh_openmp_task_is_created(void)
{
    sh_race_give(&created_tasks);
}

void sh_openmp_task_begins(bool has_dependences)
{
    sh_race_take(&created_tasks);
    if (has_dependences)
        sh_race_take(&finished_tasks);
}

void sh_openmp_task_ends(void)
{
    sh_race_give(&finished_tasks);
}

void sh_openmp_tasks_are_awaited(void)
{
    sh_race_take(&finished_tasks);
}

/* clang-format off */
#define LOCK(kind, ending) \
    SH_INTERPOSE(void, omp_set_##kind##ending, (void *lock)) \
    { \
        SH_NEXT(omp_set_##kind##ending)(lock); \
        sh_race_take(lock); \
    } \
    SH_INTERPOSE(int, omp_test_##kind##ending, (void *lock)) \
    { \
        int is_taken = SH_NEXT(omp_test_##kind##ending)(lock); \
        if (is_taken) \
            sh_race_take(lock); \
        return is_taken; \
    } \
    SH_INTERPOSE(void, omp_unset_##kind##ending, (void *lock)) \
    { \
        sh_race_give(lock); \
        SH_NEXT(omp_unset_##kind##ending)(lock); \
    }

LOCK(lock, )
LOCK(nest_lock, )
LOCK(lock, _) /* Fortran's */
LOCK(nest_lock, _)
/* clang-format on */
