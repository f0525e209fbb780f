/* LLVM's and Intel's OpenMP, through the standard's interface for tools. GCC has no omp-tools.h, so
 * the few declarations that are needed are here, with the standard's numbers. */
#include "tools/threading/openmp.h"

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data;

enum {
    PARALLEL_BEGIN = 3,
    PARALLEL_END = 4,
    TASK_CREATE = 5,
    TASK_SCHEDULE = 6,
    IMPLICIT_TASK = 7,
    SYNC_REGION = 23
};
enum { SCOPE_BEGIN = 1 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6 };

/* An implicit task's value is its region's number, above which barrier is next. An explicit one's
 * has only these flags. */
enum { NEXT_BARRIER = 1, IS_EXPLICIT = 2, HAS_DEPENDENCES = 4, REGION_UNIT = 8 };

static const char *object_of(const ompt_data *data, unsigned which)
{
    return (const char *)(uintptr_t)(data->value / REGION_UNIT * REGION_UNIT + which);
}

/* Numbers are used again, or old regions would leave their knowledge in every object. */
static void on_parallel_begin(ompt_data *task, const void *frame, ompt_data *region,
                              unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads, (void)flags, (void)code;
    region->value = (uintptr_t)__builtin_frame_address(0) / REGION_UNIT * REGION_UNIT;
    sh_race_give(object_of(region, SH_REGION_START));
}

/* The last barrier has passed on what the members knew. */
static void on_parallel_end(ompt_data *region, ompt_data *task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    sh_race_take(object_of(region, SH_REGION_BARRIERS));
    sh_race_take(object_of(region, SH_REGION_BARRIERS + 1));
    sh_openmp_tasks_are_awaited();
}

static void on_implicit_task(int endpoint, ompt_data *region, ompt_data *task, unsigned threads,
                             unsigned index, int flags)
{
    (void)threads, (void)index, (void)flags;
    if (endpoint != SCOPE_BEGIN || !region)
        return;
    task->value = region->value;
    sh_race_take(object_of(region, SH_REGION_START));
}

static void on_sync_region(int kind, int endpoint, ompt_data *region, ompt_data *task,
                           const void *code)
{
    (void)code;
    bool is_barrier = kind != SYNC_TASKWAIT && kind != SYNC_TASKGROUP;
    const char *object = object_of(task, SH_REGION_BARRIERS + (task->value & NEXT_BARRIER));
    if (endpoint == SCOPE_BEGIN) {
        if (is_barrier)
            sh_race_give(object);
        return;
    }
    if (is_barrier && !region) /* a region's last, whose end a worker reports only in the next */
        return;
    if (is_barrier) {
        sh_race_take(object);
        task->value ^= NEXT_BARRIER;
    }
    sh_openmp_tasks_are_awaited();
}

static void on_task_create(ompt_data *parent, const void *frame, ompt_data *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)flags, (void)code;
    task->value = IS_EXPLICIT | (has_dependences ? HAS_DEPENDENCES : 0);
    sh_openmp_task_is_created();
}

static void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    (void)status;
    if (prior && prior->value & IS_EXPLICIT)
        sh_openmp_task_ends();
    if (next && next->value & IS_EXPLICIT)
        sh_openmp_task_begins(next->value & HAS_DEPENDENCES);
}

static int initialize(sh_function (*look_up)(const char *name), int device, ompt_data *tool)
{
    (void)device, (void)tool;
    int (*set_callback)(int event, sh_function callback) =
        (int (*)(int, sh_function))look_up("ompt_set_callback");
    set_callback(PARALLEL_BEGIN, (sh_function)on_parallel_begin);
    set_callback(PARALLEL_END, (sh_function)on_parallel_end);
    set_callback(IMPLICIT_TASK, (sh_function)on_implicit_task);
    set_callback(SYNC_REGION, (sh_function)on_sync_region);
    set_callback(TASK_CREATE, (sh_function)on_task_create);
    set_callback(TASK_SCHEDULE, (sh_function)on_task_schedule);
    return true;
}

static void finalize(ompt_data *tool)
{
    (void)tool;
}

struct tool {
    int (*initialize)(sh_function (*look_up)(const char *name), int device, ompt_data *tool);
    void (*finalize)(ompt_data *tool);
    ompt_data data;
};

SH_INTERPOSE(struct tool *, ompt_start_tool, (unsigned version, const char *runtime))
{
    (void)version, (void)runtime;
    static struct tool tool = {initialize, finalize, {0}};
    return &tool;
}

/* That interface tells of a section's end only after another thread may have entered it. */

static char ordered_section;

SH_INTERPOSE(void, __kmpc_critical, (void *place, int32_t thread, void *name))
{
    SH_NEXT(__kmpc_critical)(place, thread, name);
    sh_race_take(name);
}

SH_INTERPOSE(void, __kmpc_critical_with_hint,
             (void *place, int32_t thread, void *name, uint32_t hint))
{
    SH_NEXT(__kmpc_critical_with_hint)(place, thread, name, hint);
    sh_race_take(name);
}

SH_INTERPOSE(void, __kmpc_end_critical, (void *place, int32_t thread, void *name))
{
    sh_race_give(name);
    SH_NEXT(__kmpc_end_critical)(place, thread, name);
}

SH_INTERPOSE(void, __kmpc_ordered, (void *place, int32_t thread))
{
    SH_NEXT(__kmpc_ordered)(place, thread);
    sh_race_take(&ordered_section);
}

SH_INTERPOSE(void, __kmpc_end_ordered, (void *place, int32_t thread))
{
    sh_race_give(&ordered_section);
    SH_NEXT(__kmpc_end_ordered)(place, thread);
}

/* A wait for one iteration counts for all that have posted. */

static char posted_iterations;

SH_INTERPOSE(void, __kmpc_doacross_post, (void *place, int32_t thread, const int64_t *iteration))
{
    sh_race_give(&posted_iterations);
    SH_NEXT(__kmpc_doacross_post)(place, thread, iteration);
}

SH_INTERPOSE(void, __kmpc_doacross_wait, (void *place, int32_t thread, const int64_t *iteration))
{
    SH_NEXT(__kmpc_doacross_wait)(place, thread, iteration);
    sh_race_take(&posted_iterations);
}
