/* Compiled in C99, C11 and C++11, never run: the constants are constant, and the headers leave the
 * program its own names. */
#include <mpp/pshmem.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <shmem.h>
#include <shmemx.h>

int I, complex;

shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
shmem_team_config_t team_config = {1};
shmem_ctx_session_config_t session_config = {1};
char vendor[SHMEM_MAX_NAME_LEN] = SHMEM_VENDOR_STRING;
char old_vendor[_SHMEM_MAX_NAME_LEN] = _SHMEM_VENDOR_STRING;
long masks[] = {SHMEM_TEAM_NUM_CONTEXTS, SHMEM_CTX_SESSION_BATCH, SHMEM_CTX_SESSION_TOTAL_OPS};

#if SHMEM_MAJOR_VERSION != 1 || SHMEM_MINOR_VERSION != 6
#error "the version is not 1.6"
#endif

/* C99 has no static assertion. */
#define HOLDS(name, condition) typedef char name[(condition) ? 1 : -1];
#define HAS_OLD_NAME(name) HOLDS(old_##name, _SHMEM_##name == SHMEM_##name)
#define FITS(name) HOLDS(fits_##name, SHMEM_##name##_SYNC_SIZE <= SHMEM_SYNC_SIZE)

HOLDS(levels_rise, SHMEM_THREAD_SINGLE < SHMEM_THREAD_FUNNELED &&
                       SHMEM_THREAD_FUNNELED < SHMEM_THREAD_SERIALIZED &&
                       SHMEM_THREAD_SERIALIZED < SHMEM_THREAD_MULTIPLE)
HOLDS(options_combine, (SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE) ==
                           SHMEM_CTX_SERIALIZED + SHMEM_CTX_PRIVATE + SHMEM_CTX_NOSTORE)
HOLDS(hints_combine, (SHMEM_MALLOC_ATOMICS_REMOTE & SHMEM_MALLOC_SIGNAL_REMOTE) == 0)
HOLDS(signals_differ, SHMEM_SIGNAL_SET != SHMEM_SIGNAL_ADD)

/* clang-format off */
FITS(BARRIER) FITS(BCAST) FITS(COLLECT) FITS(REDUCE) FITS(ALLTOALL) FITS(ALLTOALLS)
/* NOLINTBEGIN(misc-redundant-expression) */
HAS_OLD_NAME(MAJOR_VERSION) HAS_OLD_NAME(MINOR_VERSION) HAS_OLD_NAME(MAX_NAME_LEN)
HAS_OLD_NAME(CMP_EQ) HAS_OLD_NAME(CMP_NE) HAS_OLD_NAME(CMP_GT)
HAS_OLD_NAME(CMP_GE) HAS_OLD_NAME(CMP_LT) HAS_OLD_NAME(CMP_LE)
HAS_OLD_NAME(SYNC_VALUE) HAS_OLD_NAME(BARRIER_SYNC_SIZE) HAS_OLD_NAME(BCAST_SYNC_SIZE)
HAS_OLD_NAME(COLLECT_SYNC_SIZE) HAS_OLD_NAME(REDUCE_SYNC_SIZE) HAS_OLD_NAME(REDUCE_MIN_WRKDATA_SIZE)
/* NOLINTEND(misc-redundant-expression) */
/* clang-format on */

/* A generic expands where it is used, among the program's macros. */
#if defined(__cplusplus) || __STDC_VERSION__ >= 201112L
#define size 1
#define uint 2
#define ulong 3
#define uchar 4
#define int32 5
#define T 6
                            void use_generics(unsigned long *word, int32_t *bits);
void use_generics(unsigned long *word, int32_t *bits)
{
    shmem_put(word, word + 1, size, 0);
    shmem_atomic_or(SHMEM_CTX_DEFAULT, bits, shmem_g(bits, 0), 0);
}
#endif
