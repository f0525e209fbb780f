/* GCC's OpenMP, whose library has no interface for tools. */
#include "tools/threading/openmp.h"

#include <stdarg.h>

typedef void body(void *);

/* Regions and barriers */

struct region {
    void *first_word; /* of the data, where a region with task reductions has them */
    body *run;
    void *data;
};

static _Thread_local struct membership {
    const char *objects; /* NULL outside all regions */
    unsigned barriers;
} own __attribute__((tls_model("initial-exec")));

static void run_member(void *argument)
{
    const struct region *region = argument;
    struct membership outer = own;
    own = (struct membership){argument, 0};
    sh_race_take(own.objects + SH_REGION_START);
    region->run(region->data);
    sh_race_give(own.objects + SH_REGION_END);
    own = outer;
}

static void begin_region(const struct region *region)
{
    sh_race_give((const char *)region + SH_REGION_START);
}

static void end_region(const struct region *region)
{
    sh_race_take((const char *)region + SH_REGION_END);
    sh_openmp_tasks_are_awaited();
}

static const char *arrive(void)
{
    const char *object = own.objects ? own.objects + SH_REGION_BARRIERS + own.barriers++ % 2 : NULL;
    sh_race_give(object);
    return object;
}

static void depart(const char *object)
{
    sh_race_take(object);
    sh_openmp_tasks_are_awaited();
}

/* clang-format off */
#define UNWRAP(...) __VA_ARGS__
#define REGION(name, parameters, arguments) \
    SH_INTERPOSE(void, name, (body *run, void *data, unsigned threads, UNWRAP parameters)) \
    { \
        struct region region = {.run = run, .data = data}; \
        begin_region(&region); \
        SH_NEXT(name)(run_member, &region, threads, UNWRAP arguments); \
        end_region(&region); \
    }
#define LOOP(kind) \
    REGION(GOMP_parallel_loop_##kind, (long start, long end, long step, long chunk, unsigned flags), \
           (start, end, step, chunk, flags))
#define RUNTIME_LOOP(kind) \
    REGION(GOMP_parallel_loop_##kind, (long start, long end, long step, unsigned flags), \
           (start, end, step, flags))

REGION(GOMP_parallel, (unsigned flags), (flags))
REGION(GOMP_parallel_sections, (unsigned count, unsigned flags), (count, flags))
LOOP(static)
LOOP(dynamic)
LOOP(guided)
LOOP(nonmonotonic_dynamic)
LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

#define BARRIER(name) \
    SH_INTERPOSE(void, name, (void)) \
    { \
        const char *object = arrive(); \
        SH_NEXT(name)(); \
        depart(object); \
    } \
    SH_INTERPOSE(bool, name##_cancel, (void)) \
    { \
        const char *object = arrive(); \
        bool is_cancelled = SH_NEXT(name##_cancel)(); \
        depart(object); \
        return is_cancelled; \
    }
BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

#define SECTION(name, object, parameters, arguments) \
    SH_INTERPOSE(void, GOMP_##name##_start, parameters) \
    { \
        SH_NEXT(GOMP_##name##_start) arguments; \
        sh_race_take(object); \
    } \
    SH_INTERPOSE(void, GOMP_##name##_end, parameters) \
    { \
        sh_race_give(object); \
        SH_NEXT(GOMP_##name##_end) arguments; \
    }
static char unnamed_section, ordered_section, copied_private;
SECTION(critical, &unnamed_section, (void), ())
SECTION(critical_name, name, (void **name), (name))
SECTION(ordered, &ordered_section, (void), ())
/* clang-format on */

SH_INTERPOSE(unsigned, GOMP_parallel_reductions,
             (body * run, void *data, unsigned threads, unsigned flags))
{
    struct region region = {*(void **)data, run, data};
    begin_region(&region);
    unsigned members = SH_NEXT(GOMP_parallel_reductions)(run_member, &region, threads, flags);
    end_region(&region);
    return members;
}

SH_INTERPOSE(void *, GOMP_single_copy_start, (void))
{
    void *data = SH_NEXT(GOMP_single_copy_start)();
    if (data)
        sh_race_take(&copied_private);
    return data;
}

SH_INTERPOSE(void, GOMP_single_copy_end, (void *data))
{
    sh_race_give(&copied_private);
    SH_NEXT(GOMP_single_copy_end)(data);
}

/* Loops whose iterations depend on each other. A wait for one counts for all that have posted. */

static char posted_iterations;

/* A wait has an argument for each loop of the nest, and nothing tells how many. So eight are passed
 * on, of which the library reads those that it needs. */
/* clang-format off */
#define ACROSS(name, T) \
    SH_INTERPOSE(void, name##_post, (T *counts)) \
    { \
        sh_race_give(&posted_iterations); \
        SH_NEXT(name##_post)(counts); \
    } \
    SH_INTERPOSE(void, name##_wait, (T first, ...)) \
    { \
        T rest[7]; \
        va_list list; \
        va_start(list, first); \
        for (size_t i = 0; i < sizeof rest / sizeof *rest; i++) \
            rest[i] = va_arg(list, T); \
        va_end(list); \
        SH_NEXT(name##_wait)(first, rest[0], rest[1], rest[2], rest[3], rest[4], rest[5], rest[6]); \
        sh_race_take(&posted_iterations); \
    }
ACROSS(GOMP_doacross, long)
ACROSS(GOMP_doacross_ull, unsigned long long)
/* clang-format on */

/* Tasks. The library copies their data and writes into it, so it cannot carry the body as well.
 * Each body gets a function of ours instead. */

enum { MOST_BODIES = 256, HAS_DEPENDENCES = 1 << 3 };

static struct task_body {
    _Atomic(body *) run;
    atomic_bool has_dependences;
} bodies[MOST_BODIES];

static void run_task(const struct task_body *task, void *data)
{
    sh_openmp_task_begins(task->has_dependences);
    task->run(data);
    sh_openmp_task_ends();
}

/* clang-format off */
#define SIXTEEN(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_BODY(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) \
    SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define DEFINE(number) static void run_##number(void *data) { run_task(&bodies[number], data); }
#define LIST(number) run_##number,
EACH_BODY(DEFINE)
static body *const stand_ins[MOST_BODIES] = {EACH_BODY(LIST)};
/* clang-format on */

static body *create_task(body *run, unsigned flags)
{
    sh_openmp_task_is_created();
    for (size_t i = 0; i < MOST_BODIES; i++) {
        body *found = NULL;
        if (!atomic_compare_exchange_strong(&bodies[i].run, &found, run) && found != run)
            continue;
        if (flags & HAS_DEPENDENCES)
            bodies[i].has_dependences = true;
        return stand_ins[i];
    }
    sh_die("--check-races", "the program has over %d task constructs; build it with Clang",
           MOST_BODIES);
}

typedef void copier(void *, void *);

SH_INTERPOSE(void, GOMP_task,
             (body * run, void *data, copier *copy, long bytes, long alignment, bool may_defer,
              unsigned flags, void **dependences, int priority, void *detach))
{
    SH_NEXT(GOMP_task)
    (create_task(run, flags), data, copy, bytes, alignment, may_defer, flags, dependences, priority,
     detach);
}

/* clang-format off */
#define TASK_LOOP(name, T) \
    SH_INTERPOSE(void, name, (body *run, void *data, copier *copy, long bytes, long alignment, \
                              unsigned flags, unsigned long tasks, int priority, T start, T end, T step)) \
    { \
        SH_NEXT(name)(create_task(run, 0), data, copy, bytes, alignment, flags, tasks, priority, \
                      start, end, step); \
        sh_openmp_tasks_are_awaited(); \
    }
TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, unsigned long long)

#define AWAITS_TASKS(name, parameters, arguments) \
    SH_INTERPOSE(void, name, parameters) \
    { \
        SH_NEXT(name) arguments; \
        sh_openmp_tasks_are_awaited(); \
    }
AWAITS_TASKS(GOMP_taskwait, (void), ())
AWAITS_TASKS(GOMP_taskwait_depend, (void **dependences), (dependences))
AWAITS_TASKS(GOMP_taskgroup_end, (void), ())
/* clang-format on */
