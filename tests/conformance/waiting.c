/* Every wait and test routine: against a model on values at rest, then woken by a neighbour. */
#include <sched.h>

#include "number.h"
#include "suite.h"

enum { COUNT = 4, FAIRNESS_CALLS = 1000 };

typedef enum { ONE, ALL, ANY, SOME } quantifier;

typedef struct {
    long long of[COUNT];
} elements;

typedef struct {
    void *ivars;
    size_t count;
    const int *status;
    int cmp;
    void *values; /* Routines that take one value take the first. */
    size_t indices[COUNT];
} request;

/* A wait that returns nothing yields 1 here, as the test that it resembles would. */
typedef struct {
    const char *name;
    const number *type;
    quantifier scope;
    bool vector, blocks;
    int only_cmp; /* Or ANY_CMP. */
    size_t (*call)(request *);
    void (*set)(void *ivars, size_t index, long long value, int pe);
} routine;

enum { ANY_CMP = -12345 };

#define ADAPTER(label, call)              \
    static size_t try_##label(request *r) \
    {                                     \
        return (size_t)(call);            \
    }
#define VALUE(T) r->cmp, *(T *)r->values
#define VECTOR(T) r->cmp, (const T *)r->values
#define SET(T) (T *)r->ivars, r->count, r->status
#define LISTED_SET(T) (T *)r->ivars, r->count, r->indices, r->status

/* Each table has X(name, routine, scope, vector, blocks, call). */
#define SCALAR_ROUTINES(X, name, T)                                                              \
    X(name, wait_until, ONE, false, true, (TYPED(name, wait_until)((T *)r->ivars, VALUE(T)), 1)) \
    X(name, test, ONE, false, false, TYPED(name, test)((T *)r->ivars, VALUE(T)))
#define SET_FORMS(X, name, T, suffix, vector, VALUES)                 \
    X(name, wait_until_all##suffix, ALL, vector, true,                \
      (TYPED(name, wait_until_all##suffix)(SET(T), VALUES(T)), 1))    \
    X(name, wait_until_any##suffix, ANY, vector, true,                \
      TYPED(name, wait_until_any##suffix)(SET(T), VALUES(T)))         \
    X(name, wait_until_some##suffix, SOME, vector, true,              \
      TYPED(name, wait_until_some##suffix)(LISTED_SET(T), VALUES(T))) \
    X(name, test_all##suffix, ALL, vector, false,                     \
      TYPED(name, test_all##suffix)(SET(T), VALUES(T)))               \
    X(name, test_any##suffix, ANY, vector, false,                     \
      TYPED(name, test_any##suffix)(SET(T), VALUES(T)))               \
    X(name, test_some##suffix, SOME, vector, false,                   \
      TYPED(name, test_some##suffix)(LISTED_SET(T), VALUES(T)))
#define STANDARD_ROUTINES(X, name, T)     \
    SCALAR_ROUTINES(X, name, T)           \
    SET_FORMS(X, name, T, , false, VALUE) \
    SET_FORMS(X, name, T, _vector, true, VECTOR)

#define DEFINE_ADAPTER(name, op, scope, vector, blocks, call) ADAPTER(name##_##op, call)
#define DEFINE_SETTER(name, T, op)                                             \
    static void set_##name(void *ivars, size_t index, long long value, int pe) \
    {                                                                          \
        TYPED(name, op)((T *)ivars + index, (T)value, pe);                     \
    }
#define DEFINE_STANDARD(name, T) \
    DEFINE_SETTER(name, T, atomic_set) STANDARD_ROUTINES(DEFINE_ADAPTER, name, T)
/* There are no atomics on short, and its routines on arrays are an extension. */
#define DEFINE_SHORT(name, T) DEFINE_SETTER(name, T, p) STANDARD_ROUTINES(DEFINE_ADAPTER, name, T)
#define DEFINE_OLD(name, T) \
    ADAPTER(name##_wait, (shmem_##name##_wait((T *)r->ivars, *(T *)r->values), 1))
STANDARD_AMO_TYPES(DEFINE_STANDARD)
SHORT_TYPES(DEFINE_SHORT)
OLD_INTEGER_TYPES(DEFINE_OLD)
ADAPTER(wait, (shmem_wait((long *)r->ivars, *(long *)r->values), 1))
/* The parentheses reach the function behind the generic of the same name. */
ADAPTER(wait_until, ((shmem_wait_until)((long *)r->ivars, VALUE(long)), 1))

#define ROW(name, op, scope, vector, blocks, call) \
    {#name "_" #op, &number_##name, scope, vector, blocks, ANY_CMP, try_##name##_##op, set_##name},
#define STANDARD_ROWS(name, T) STANDARD_ROUTINES(ROW, name, T)
#define OLD_ROW(name, T) \
    {#name "_wait", &number_##name, ONE, false, true, SHMEM_CMP_NE, try_##name##_wait, set_##name},

/* clang-format off */
static const routine routines[] = {
    STANDARD_AMO_TYPES(STANDARD_ROWS)
    SHORT_TYPES(STANDARD_ROWS)
    OLD_INTEGER_TYPES(OLD_ROW)
    {"wait", &number_long, ONE, false, true, SHMEM_CMP_NE, try_wait, set_long},
    {"wait_until", &number_long, ONE, false, true, ANY_CMP, try_wait_until, set_long},
};
/* clang-format on */

static bool holds(long double value, int cmp, long double bound)
{
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return value == bound;
    case SHMEM_CMP_NE:
        return value != bound;
    case SHMEM_CMP_GT:
        return value > bound;
    case SHMEM_CMP_GE:
        return value >= bound;
    case SHMEM_CMP_LT:
        return value < bound;
    default:
        return value <= bound;
    }
}

static bool satisfied(const routine *under, const request *r, size_t i)
{
    return holds(under->type->load(r->ivars, i), r->cmp,
                 under->type->load(r->values, under->vector ? i : 0));
}

static void expect_some(const routine *under, request *r, unsigned wanted)
{
    unsigned listed = 0;
    size_t found = under->call(r);
    EXPECT_OF(under->name, found <= r->count);
    for (size_t i = 0; i < found; i++) {
        EXPECT_OF(under->name, r->indices[i] < r->count && !(listed >> r->indices[i] & 1));
        listed |= 1U << r->indices[i];
    }
    EXPECT_OF(under->name, listed == wanted);
}

/* A series of calls must come to every satisfied index. */
static void expect_any(const routine *under, request *r, unsigned wanted)
{
    unsigned seen = 0;
    if (wanted == 0)
        EXPECT_OF(under->name, under->call(r) == SIZE_MAX);
    for (int i = 0; i < FAIRNESS_CALLS && seen != wanted; i++) {
        size_t index = under->call(r);
        EXPECT_OF(under->name, index < r->count && (wanted >> index & 1));
        seen |= 1U << index;
    }
    EXPECT_OF(under->name, seen == wanted);
}

static void compare_with_model(const routine *under, request *r)
{
    unsigned included = 0, wanted = 0;
    for (size_t i = 0; i < r->count; i++) {
        if (r->status != NULL && r->status[i] != 0)
            continue;
        included |= 1U << i;
        wanted |= (unsigned)satisfied(under, r, i) << i;
    }
    bool needs_all = under->scope == ONE || under->scope == ALL;
    if (under->blocks && wanted != included && (needs_all || wanted == 0))
        return; /* It would wait for ever. */
    if (needs_all)
        EXPECT_OF(under->name, under->call(r) == (size_t)(wanted == included));
    else if (under->scope == ANY)
        expect_any(under, r, wanted);
    else
        expect_some(under, r, wanted);
}

static void compare_under_each_mask(const routine *under, request *r)
{
    static const int some[COUNT] = {0, -1, 0, 2}, all[COUNT] = {1, 1, 1, 1};
    const int *const masks[] = {NULL, some, all};
    r->count = under->scope == ONE ? 1 : (size_t)COUNT;
    for (size_t i = 0; i < (under->scope == ONE ? 1 : LENGTH(masks)); i++) {
        r->status = masks[i];
        compare_with_model(under, r);
    }
}

/* The samples differ in sign, and in their upper half alone, to catch a wrong type. */
static void try_at_rest(const routine *under, request *r)
{
    static const int cmps[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                               SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    const long long samples[COUNT] = {5, -2, 5 + (1LL << (4 * under->type->size)), 0};
    for (size_t turn = 0; turn < (size_t)COUNT * COUNT; turn++) {
        for (size_t i = 0; i < COUNT; i++) {
            under->type->store(r->ivars, i, samples[(i + turn) % COUNT]);
            under->type->store(r->values, i, samples[(i + turn / COUNT) % COUNT]);
        }
        for (size_t i = 0; i < LENGTH(cmps); i++) {
            r->cmp = cmps[i];
            if (under->only_cmp == ANY_CMP || under->only_cmp == r->cmp)
                compare_under_each_mask(under, r);
        }
    }
}

static void try_empty_set(const routine *under, request r)
{
    if (under->scope == ONE)
        return;
    r.ivars = NULL;
    r.count = 0;
    r.status = NULL;
    if (under->vector)
        r.values = NULL;
    compare_with_model(under, &r);
}

/* Only the element that the routine is to report is ever set, except for the _all routines. */
static void try_woken(const routine *under, request *r)
{
    size_t awaited = under->scope == ONE ? 0 : COUNT - 2;
    size_t nothing = under->scope == ANY ? SIZE_MAX : 0, result;
    r->count = COUNT;
    r->status = NULL;
    r->cmp = SHMEM_CMP_NE;
    memset(r->values, 0, sizeof(elements));
    for (size_t i = 0; i < COUNT; i++)
        if (i == awaited || under->scope == ALL)
            under->set(r->ivars, i, 1 + me % 100, right);
    while ((result = under->call(r)) == nothing && !under->blocks)
        sched_yield();
    EXPECT_OF(under->name, result == (under->scope == ANY ? awaited : 1));
    EXPECT_OF(under->name, under->scope != SOME || r->indices[0] == awaited);
    for (size_t i = 0; i < COUNT; i++)
        if (i == awaited || under->scope == ALL)
            EXPECT_OF(under->name, under->type->load(r->ivars, i) == 1 + left % 100);
}

typedef struct {
    elements at_rest, woken[LENGTH(routines)];
} variables;

static void try_everything(void *memory, void *unused)
{
    variables *symmetric = (variables *)memory;
    request r;
    (void)unused;
    r.values = malloc(sizeof(elements));
    EXPECT(r.values != NULL);
    r.ivars = &symmetric->at_rest;
    for (size_t i = 0; i < LENGTH(routines); i++) {
        try_at_rest(&routines[i], &r);
        try_empty_set(&routines[i], r);
    }
    for (size_t i = 0; i < LENGTH(routines); i++) {
        r.ivars = &symmetric->woken[i];
        try_woken(&routines[i], &r);
    }
    free(r.values);
}

int main(void)
{
    static variables global;
    shmem_init();
    find_neighbours();
    on_heap_and_globals(try_everything, &global, sizeof global);
    shmem_finalize();
    return 0;
}
