#include "runtime/job/pmix_client.h"

#include "base/diag.h"
#include "runtime/job/foreign_launcher.h"
#include "runtime/job/identity.h"

#include <pmix.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FENCE_WIDTH = 16 };

static atomic_bool connected;
static pmix_proc_t self;
static int npes = 1;
static int *host_pes;
static int host_size, host_rank;
static unsigned epoch; /* a name published twice would read back its old value */

/* What a PE without a launcher has published. */
static struct own_name {
    struct own_name *next;
    pmix_key_t key;
    size_t size;
    char bytes[];
} * own_names;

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

static void make_key(pmix_key_t key, const char *name)
{
    snprintf(key, sizeof(pmix_key_t), "symheap.%u.%s", epoch, name);
}

static void publish(const char *name, const void *bytes, size_t size)
{
    pmix_key_t key;
    make_key(key, name);
    if (npes == 1) {
        struct own_name *entry = sh_alloc(1, sizeof *entry + size);
        *entry = (struct own_name){.next = own_names, .size = size};
        memcpy(entry->key, key, sizeof key);
        memcpy(entry->bytes, bytes, size);
        own_names = entry;
        return;
    }
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)bytes, size}};
    check(PMIx_Put(PMIX_GLOBAL, key, &value), "PMIx_Put");
    check(PMIx_Commit(), "PMIx_Commit");
}

static void exchange(void)
{
    if (npes == 1)
        return;
    /* Across hosts, names are fetched on first use, so that start-up does not grow with the job.
     * After a repeated init that would return what the launcher cached in the first. */
    bool collect = host_size == npes || epoch > 1;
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

static void *copy_of(const void *bytes, size_t length, size_t *size)
{
    if (size)
        *size = length;
    void *copy = sh_alloc(length, 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

static void *lookup(int pe, const char *name, size_t *size)
{
    pmix_key_t key;
    make_key(key, name);
    for (const struct own_name *entry = own_names; entry; entry = entry->next) {
        if (strcmp(entry->key, key) == 0)
            return copy_of(entry->bytes, entry->size, size);
    }
    pmix_proc_t owner = process((pmix_rank_t)pe);
    pmix_value_t *value = NULL;
    pmix_status_t status = npes > 1 ? PMIx_Get(&owner, key, NULL, 0, &value) : PMIX_ERR_NOT_FOUND;
    if (status != PMIX_SUCCESS || value->type != PMIX_BYTE_OBJECT)
        sh_die(NULL, "PE %d has not published %s (%s); give every PE the same program and settings",
               pe, key, PMIx_Error_string(status));
    void *copy = copy_of(value->data.bo.bytes, value->data.bo.size, size);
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

static void connect_to_server(const char *routine)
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
    atomic_store(&connected, true);
    sh_diag_set_pe((int)self.rank);

    pmix_value_t *value = job_value(routine, PMIX_JOB_SIZE, PMIX_UINT32);
    npes = (int)value->data.uint32;
    PMIX_VALUE_RELEASE(value);
    value = job_value(routine, PMIX_LOCAL_PEERS, PMIX_STRING);
    read_host_pes(routine, value->data.string);
    PMIX_VALUE_RELEASE(value);
}

static void tell_oshrun(bool idle)
{
    if (!atomic_load(&connected) ||
        strncmp(self.nspace, SH_OSHRUN_JOB_PREFIX, strlen(SH_OSHRUN_JOB_PREFIX)) != 0)
        return;
    pmix_info_t info = {.key = SH_OSHRUN_IDLE_KEY, .value = {PMIX_BOOL, .data.flag = idle}};
    PMIx_Publish(&info, 1);
}

void sh_pmix_note_idle(void)
{
    tell_oshrun(true);
}

void sh_pmix_connect(const char *routine, struct sh_job *job)
{
    if (epoch++ == 0) {
        enum sh_identity identity = sh_identity_claim();
        if (identity == SH_IDENTITY_PE) {
            connect_to_server(routine);
        } else {
            sh_diag_set_pe(0);
            if (identity == SH_IDENTITY_NO_PMIX)
                sh_foreign_launcher_refuse(routine);
            read_host_pes(routine, "0");
        }
    } else {
        tell_oshrun(false);
    }
    while (own_names) {
        struct own_name *next = own_names->next;
        free(own_names);
        own_names = next;
    }
    *job = (struct sh_job){.me = (int)self.rank,
                           .npes = npes,
                           .host_pes = host_pes,
                           .host_size = host_size,
                           .host_rank = host_rank,
                           .publish = publish,
                           .exchange = exchange,
                           .exchange_on_host = exchange_on_host,
                           .lookup = lookup};
}

void sh_pmix_exit_barrier(void)
{
    if (npes == 1 || !atomic_load(&connected))
        return;
    /* PMIx pairs fences by their lists. Naming the PEs keeps these apart from a fence of the whole
     * job that the program is blocked in, as in MPI_Finalize. */
    fence_in_tree(NULL, npes, (int)self.rank);
}

void sh_pmix_disconnect(void)
{
    /* A second thread must not exit while the first is still saying goodbye. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (atomic_exchange(&connected, false))
        PMIx_Finalize(NULL, 0);
    pthread_mutex_unlock(&mutex);
}

static void *exit_soon(void *status)
{
    sleep(1);
    _exit((int)(intptr_t)status);
}

void sh_pmix_abort(int status)
{
    if (!atomic_exchange(&connected, false))
        return;
    /* PMIx_Abort waits for an answer, which a failing launcher may never send. */
    pthread_t thread; /* not by sh_thread_start, which would die again when memory is short */
    if (pthread_create(&thread, NULL, exit_soon, (void *)(intptr_t)status) == 0) {
        pthread_setname_np(thread, "symheap-abort");
        pthread_detach(thread);
    }
    PMIx_Abort(status, "", NULL, 0);
}
