/* Launchers that speak PMIx. */
#include "base/diag.h"
#include "runtime/job/mpich.h"
#include "runtime/job/protocol.h"

#include <pmix.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FENCE_WIDTH = 16 };

static atomic_bool has_server;
static bool is_repeated_init;
static pmix_proc_t self;
static int npes = 1;
static int *host_pes;
static int host_size, host_rank;

static void check(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS)
        sh_die(NULL, "%s failed (%s); another PE or the launcher has probably gone", call,
               PMIx_Error_string(status));
}

static pmix_proc_t process(pmix_rank_t rank)
{
    pmix_proc_t other = self;
    other.rank = rank;
    return other;
}

static void put(const char *key, const void *bytes, size_t size)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)bytes, size}};
    check(PMIx_Put(PMIX_GLOBAL, key, &value), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");
}

static void exchange(void)
{
    /* Across hosts, names are fetched on first use, so that start-up does not grow with the job.
     * After a repeated init that would return what the launcher cached in the first. */
    bool collect = host_size == npes || is_repeated_init;
    pmix_info_t info = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = collect}};
    pmix_proc_t everyone = process(PMIX_RANK_WILDCARD);
    check(PMIx_Fence(&everyone, 1, &info, 1), "PMIx_Fence");
}

/* A fence among every `stride`th of the PEs, from the index `first` on and at most FENCE_WIDTH. */
static pmix_status_t fence_group(const int *pes, int count, long first, long stride)
{
    pmix_proc_t members[FENCE_WIDTH];
    size_t size = 0;
    for (long index = first; index < count && size < FENCE_WIDTH; index += stride)
        members[size++] = process((pmix_rank_t)(pes ? pes[index] : index));
    return size > 1 ? PMIx_Fence(members, size, NULL, 0) : PMIX_SUCCESS;
}

/* A barrier among the listed PEs, or all if `pes` is NULL, of which this is the `index`th. PMIx's
 * server compares each member's list with every other member's, entry by entry, so the lists are
 * kept short: each group meets, its first PE meets those of the others, and the group meets again.
 * It goes on after a failure, and returns the last. */
static pmix_status_t fence_in_tree(const int *pes, int count, int index)
{
    pmix_status_t status = PMIX_SUCCESS, latest;
    long stride = 1;
    for (;; stride *= FENCE_WIDTH) {
        long span = stride * FENCE_WIDTH;
        if ((latest = fence_group(pes, count, index - index % span, stride)) != PMIX_SUCCESS)
            status = latest;
        if (span >= count)
            break;
        if (index % span) {
            stride = span;
            break;
        }
    }
    while ((stride /= FENCE_WIDTH) > 0) {
        long span = stride * FENCE_WIDTH;
        if ((latest = fence_group(pes, count, index - index % span, stride)) != PMIX_SUCCESS)
            status = latest;
    }
    return status;
}

static void exchange_on_host(void)
{
    if (host_size == npes)
        exchange();
    else
        check(fence_in_tree(host_pes, host_size, host_rank), "PMIx_Fence");
}

static void *get(int pe, const char *key, size_t *size)
{
    pmix_proc_t owner = process((pmix_rank_t)pe);
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(&owner, key, NULL, 0, &value);
    if (status == PMIX_ERR_NOT_FOUND)
        return NULL;
    check(status, "PMIx_Get");
    void *copy = NULL;
    if (value->type == PMIX_BYTE_OBJECT) {
        *size = value->data.bo.size;
        copy = sh_alloc(*size, 1);
        if (*size)
            memcpy(copy, value->data.bo.bytes, *size);
    }
    PMIX_VALUE_RELEASE(value);
    return copy;
}

static pmix_value_t *job_value(const char *routine, const char *key, pmix_data_type_t type)
{
    pmix_proc_t everyone = process(PMIX_RANK_WILDCARD);
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(&everyone, key, NULL, 0, &value);
    if (status != PMIX_SUCCESS || value->type != type)
        sh_die(routine, "the launcher does not give %s (%s); use oshrun or prterun", key,
               PMIx_Error_string(status));
    return value;
}

static int compare_ints(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void read_host_pes(const char *routine, const char *list)
{
    host_pes = sh_alloc(strlen(list) / 2 + 1, sizeof *host_pes);
    for (const char *word = list; *word;) {
        char *end;
        long pe = strtol(word, &end, 10);
        if (end == word || (*end && *end != ',') || pe < 0 || pe >= npes)
            sh_die(routine, "cannot read the launcher's list of local PEs \"%.200s\"", list);
        host_pes[host_size++] = (int)pe;
        word = *end ? end + 1 : end;
    }
    qsort(host_pes, (size_t)host_size, sizeof *host_pes, compare_ints);
    while (host_rank < host_size - 1 && host_pes[host_rank] != (int)self.rank)
        host_rank++;
}

static void connect_to_server(const char *routine, struct sh_job *job)
{
    sigset_t all, previous; /* PMIx's thread must not take the program's signals */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pmix_status_t status = PMIx_Init(&self, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (status != PMIX_SUCCESS)
        sh_die(routine,
               "cannot reach the launcher's PMIx server (%s); start the program with oshrun, or "
               "unset PMIX_NAMESPACE to run it alone",
               PMIx_Error_string(status));
    atomic_store(&has_server, true);
    sh_diag_set_pe((int)self.rank);

    pmix_value_t *value = job_value(routine, PMIX_JOB_SIZE, PMIX_UINT32);
    npes = (int)value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    value = job_value(routine, PMIX_LOCAL_PEERS, PMIX_STRING);
    read_host_pes(routine, value->data.string);
    PMIX_VALUE_RELEASE(value);
    *job = (struct sh_job){.me = (int)self.rank,
                           .npes = npes,
                           .host_pes = host_pes,
                           .host_size = host_size,
                           .exchange = exchange,
                           .exchange_on_host = exchange_on_host};
    if (self.rank == 0 && npes > 1)
        sh_mpich_warn_without_pmi(routine);
}

static void note_idle(bool idle)
{
    is_repeated_init = true;
    if (idle && self.rank == 0 && npes > 1)
        sh_mpich_warn_without_pmi("shmem_finalize"); /* it may have been loaded meanwhile */
    if (strncmp(self.nspace, SH_OSHRUN_JOB_PREFIX, strlen(SH_OSHRUN_JOB_PREFIX)) != 0)
        return;
    pmix_info_t info = {.key = SH_OSHRUN_IDLE_KEY, .value = {PMIX_BOOL, .data.flag = idle}};
    PMIx_Publish(&info, 1);
}

/* PMIx pairs fences by their lists. Naming the PEs keeps these apart from a fence of the whole job
 * that the program is blocked in, as in MPI_Finalize. */
static void exit_barrier(void)
{
    fence_in_tree(NULL, npes, (int)self.rank);
}

static void disconnect(void)
{
    if (atomic_load(&has_server))
        PMIx_Finalize(NULL, 0);
}

static void abort_job(int status)
{
    if (atomic_load(&has_server))
        PMIx_Abort(status, "", NULL, 0);
}

const struct sh_protocol sh_pmix_protocol = {
    .connect = connect_to_server,
    .put = put,
    .get = get,
    .note_idle = note_idle,
    .exit_barrier = exit_barrier,
    .disconnect = disconnect,
    .abort = abort_job,
};
