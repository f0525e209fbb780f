#include "launcher/server.h"

#include "base/job.h"
#include "launcher/environment.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static pmix_nspace_t job_name;
static int job_size;
static int event_pipe[2];
static int finalized_count; /* of PEs; only PMIx's thread uses it */

static void require(pmix_status_t status, const char *step)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        quit(EXIT_FAILURE, "the PMIx server cannot %s: %s", step, PMIx_Error_string(status));
}

static pmix_proc_t proc_of(int pe)
{
    pmix_proc_t proc = {.rank = (pmix_rank_t)pe};
    memcpy(proc.nspace, job_name, sizeof job_name);
    return proc;
}

/* The callbacks run on PMIx's thread, and leave every decision to the supervisor. */
static void post(enum server_event_kind kind, const pmix_proc_t *proc, int status)
{
    struct server_event event = {kind, proc ? (int)proc->rank : -1, status};
    if (write(event_pipe[1], &event, sizeof event) != sizeof event)
        quit(EXIT_FAILURE, "cannot pass on a PMIx event: %m");
}

void server_post_abort(int pe, int status)
{
    pmix_proc_t proc = proc_of(pe);
    post(SERVER_ABORTED, &proc, status);
}

bool server_next_event(struct server_event *event)
{
    return read(event_pipe[0], event, sizeof *event) == sizeof *event;
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *data)
{
    (void)object, (void)done, (void)data;
    post(SERVER_CONNECTED, proc, 0);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                pmix_op_cbfunc_t done, void *data)
{
    if (count == 0 || !PMIX_CHECK_KEY(&info[0], SH_OSHRUN_IDLE_KEY))
        return PMIX_ERR_NOT_SUPPORTED;
    post(info[0].value.data.flag ? SERVER_IDLE : SERVER_CONNECTED, proc, 0);
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

/* PMIx completes the fences of a one-host job by itself, and would wait for ever for a PE that has
 * finalized. Told that this PE is no longer local, it brings such a fence to on_fence instead. */
static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *data)
{
    (void)object;
    post(SERVER_FINALIZED, proc, 0);
    if (++finalized_count >= job_size)
        return PMIX_OPERATION_SUCCEEDED;
    static pmix_info_t no_data = {.key = PMIX_REGISTER_NODATA,
                                  .value = {.type = PMIX_BOOL, .data.flag = true}};
    return PMIx_server_register_nspace(job_name, job_size - finalized_count, &no_data, 1, done,
                                       data);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
                              const pmix_info_t info[], size_t info_count, char *bytes, size_t size,
                              pmix_modex_cbfunc_t done, void *data)
{
    (void)procs, (void)proc_count, (void)info, (void)info_count, (void)bytes, (void)size;
    (void)done, (void)data;
    post(SERVER_STRANDED, NULL, 0);
    return PMIX_SUCCESS;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status,
                              const char message[], pmix_proc_t procs[], size_t proc_count,
                              pmix_op_cbfunc_t done, void *data)
{
    (void)object, (void)message, (void)procs, (void)proc_count;
    post(SERVER_ABORTED, proc, status);
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

/* Only where this exists does PMIx accept requests to remove files after a PE, as MPI makes for its
 * shared memory. It serves those itself. */
static pmix_status_t on_job_control(const pmix_proc_t *proc, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[],
                                    size_t info_count, pmix_info_cbfunc_t done, void *data)
{
    (void)proc, (void)targets, (void)target_count, (void)info, (void)info_count;
    (void)done, (void)data;
    return PMIX_ERR_NOT_SUPPORTED;
}

static void add(void *list, const char *key, const void *value, pmix_data_type_t type)
{
    require(PMIx_Info_list_add(list, key, value, type), "describe the job");
}

static void add_number(void *list, const char *key, int number)
{
    add(list, key, &(uint32_t){(uint32_t)number}, PMIX_UINT32);
}

static void add_rank(void *list, const char *key, int rank)
{
    add(list, key, &(pmix_rank_t){(pmix_rank_t)rank}, PMIX_PROC_RANK);
}

/* Releases the list. */
static pmix_data_array_t to_array(void *list)
{
    pmix_data_array_t array = {0};
    require(PMIx_Info_list_convert(list, &array), "describe the job");
    PMIx_Info_list_release(list);
    return array;
}

static void add_list(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = to_array(inner);
    add(list, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

static void describe_host(void *list)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *peers = sh_alloc((size_t)job_size, sizeof "2147483647,"), *end = peers;
    for (int pe = 0; pe < job_size; pe++)
        end += sprintf(end, pe ? ",%d" : "%d", pe);
    char *node_map, *proc_map;
    require(PMIx_generate_regex(host, &node_map), "describe this host");
    require(PMIx_generate_ppn(peers, &proc_map), "describe this host");
    add(list, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    add(list, PMIX_PROC_MAP, proc_map, PMIX_REGEX);
    add(list, PMIX_LOCAL_PEERS, peers, PMIX_STRING);
    add_number(list, PMIX_LOCAL_SIZE, job_size);
    add_number(list, PMIX_NUM_NODES, 1);
    free(proc_map);
    free(node_map);
    free(peers);
}

/* Symheap needs none of this, but an MPI library in the same program does. */
static void describe_program(void *list, int number, int first_pe, int npes)
{
    void *program = PMIx_Info_list_start();
    add_number(program, PMIX_APPNUM, number);
    add_number(program, PMIX_APP_SIZE, npes);
    add_rank(program, PMIX_APPLDR, first_pe);
    add_list(list, PMIX_APP_INFO_ARRAY, program);
    for (int pe = first_pe; pe < first_pe + npes; pe++) {
        void *proc = PMIx_Info_list_start();
        add_rank(proc, PMIX_RANK, pe);
        add_rank(proc, PMIX_GLOBAL_RANK, pe);
        add_rank(proc, PMIX_APP_RANK, pe - first_pe);
        add_number(proc, PMIX_APPNUM, number);
        add_number(proc, PMIX_NODEID, 0);
        add(proc, PMIX_LOCAL_RANK, &(uint16_t){(uint16_t)pe}, PMIX_UINT16);
        add(proc, PMIX_NODE_RANK, &(uint16_t){(uint16_t)pe}, PMIX_UINT16);
        add_list(list, PMIX_PROC_INFO_ARRAY, proc);
    }
}

static void register_job(const struct options *options)
{
    void *list = PMIx_Info_list_start();
    add(list, PMIX_JOBID, job_name, PMIX_STRING);
    add_number(list, PMIX_JOB_SIZE, job_size);
    add_number(list, PMIX_UNIV_SIZE, job_size);
    add_number(list, PMIX_MAX_PROCS, job_size);
    add_number(list, PMIX_JOB_NUM_APPS, options->program_count);
    describe_host(list);
    for (int i = 0, first_pe = 0; i < options->program_count; i++) {
        describe_program(list, i, first_pe, options->programs[i].npes);
        first_pe += options->programs[i].npes;
    }
    pmix_data_array_t array = to_array(list);
    require(PMIx_server_register_nspace(job_name, job_size, array.array, array.size, NULL, NULL),
            "register the job");
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    for (int pe = 0; pe < job_size; pe++) {
        pmix_proc_t proc = proc_of(pe);
        require(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                "register a PE");
    }
}

/* PMIx admits any local client that knows the name, so other users must not be able to guess it. */
static void name_job(void)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret)
        quit(EXIT_FAILURE, "cannot get a random number: %m");
    snprintf(job_name, sizeof job_name, SH_OSHRUN_JOB_PREFIX "-%016" PRIx64 "@1", secret);
}

int server_start(const struct options *options, hwloc_topology_t topology)
{
    static pmix_server_module_t callbacks = {.client_connected = on_connected,
                                             .client_finalized = on_finalized,
                                             .publish = on_publish,
                                             .abort = on_abort,
                                             .job_control = on_job_control,
                                             .fence_nb = on_fence};
    job_size = options_total_pes(options);
    name_job();
    if (pipe2(event_pipe, O_CLOEXEC) != 0 || fcntl(event_pipe[0], F_SETFL, O_NONBLOCK) != 0)
        quit(EXIT_FAILURE, "cannot make a pipe: %m");

    /* The other stores keep files, which SIGKILL would leave behind, and start more slowly. */
    setenv("PMIX_MCA_gds", "hash", 1);
    /* Looking for a munge daemon costs time, and prints errors where none runs. */
    setenv("PMIX_MCA_psec", "native", 1);
    pmix_topology_t known = {.source = "hwloc", .topology = topology};
    pmix_info_t info[] = {
        {.key = PMIX_SERVER_REMOTE_CONNECTIONS, .value = {.type = PMIX_BOOL, .data.flag = false}},
        {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &known}},
    };
    require(PMIx_server_init(&callbacks, info, sizeof info / sizeof *info),
            "start (it needs the loopback interface)");
    register_job(options);
    return event_pipe[0];
}

void server_add_environment(int pe, struct words *environment)
{
    pmix_proc_t proc = proc_of(pe);
    struct words added = {0};
    require(PMIx_server_setup_fork(&proc, &added.items), "prepare a PE");
    for (; added.items[added.count]; added.count++)
        environment_set(environment, added.items[added.count]);
    words_free(&added);
}
