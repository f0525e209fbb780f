/* The UCX transport: a worker per endpoint, active messages, and put and get for RDMA. */
#include "transports/modules/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

enum {
    MESSAGE_ID = 0,
    /* Each fits one fragment of its kind of device, so UCX has nothing to reassemble. */
    RDMA_MESSAGE = 8128,
    /* With UCX's headers, just within four of the kernel's largest packets. A few bytes more would
     * need a fifth, which costs much of what a full one does. */
    TCP_MESSAGE = 260608,
    /* About two messages' worth. Not tuned on a real adapter. */
    RDMA_FROM = 16 << 10,
    TCP_COPIED_UP_TO = 2048,
    TCP_TAIL_FROM = 128 << 10, /* smaller puts gain more from sharing a message */

    CLOSING_POLLS = 1000,
    DEVICE_LIST = 512
};

#define TCP_SEGMENT "255k" /* a message and UCX's headers */

struct sh_endpoint {
    struct sh_port *port;
    ucp_worker_h worker;
    int descriptor;
    bool closing;
    struct sh_route *routes;
    struct sh_region *regions;
};

struct sh_route {
    struct sh_route *next;
    struct sh_endpoint *endpoint;
    struct sh_channel *channel;
    ucp_ep_h handle;
    struct sh_remote_key *keys;
};

struct sh_region {
    struct sh_region *next;
    ucp_mem_h handle;
};

struct sh_remote_key {
    struct sh_remote_key *next;
    ucp_rkey_h handle;
};

static const struct sh_transport_host *host;
static ucp_context_h context;
static bool over_tcp, signals_events;
static const char *chosen_devices;

static bool explain(struct sh_error *error, const char *call, ucs_status_t status)
{
    snprintf(error->text, sizeof error->text, "%s: %s", call, ucs_status_string(status));
    return false;
}

/* Start-up */

static unsigned minor_version(void)
{
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    return minor;
}

static void set_default(ucp_config_t *config, const char *prefix, const char *name,
                        const char *value)
{
    char variable[64];
    snprintf(variable, sizeof variable, "%s%s", prefix, name);
    if (value && !getenv(variable))
        ucp_config_modify(config, name, value);
}

static bool open_context(const char *devices, bool tcp, struct sh_error *error)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return explain(error, "ucp_config_read", status);
    set_default(config, "UCX_", "NET_DEVICES", devices);
    chosen_devices = getenv("UCX_NET_DEVICES") ? getenv("UCX_NET_DEVICES") : devices;
    /* No peer is told of shared memory, yet each worker would make 8 MiB of it, in files too. */
    set_default(config, "UCX_", "TLS", "^sm");
    /* Otherwise UCX ignores a device until it has a connection there, and sleepers miss that. */
    set_default(config, "UCX_", "ADAPTIVE_PROGRESS", "n");
    if (tcp) { /* so that a message takes one system call, and no copy within UCX */
        if (minor_version() < 17) /* when a transport's settings got their prefix here too */
            set_default(config, "UCX_TCP_", "RX_SEG_SIZE", TCP_SEGMENT);
        else
            set_default(config, "UCX_", "TCP_RX_SEG_SIZE", TCP_SEGMENT);
        set_default(config, "UCX_", "ZCOPY_THRESH", "8k");
    }
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
        .mt_workers_shared = 1,
        .estimated_num_eps = (size_t)host->npes,
    };
    status = ucp_init(&params, config, &context);
    ucp_config_release(config);
    return status == UCS_OK || explain(error, "ucp_init", status);
}

static void add_device(char list[static DEVICE_LIST], const char *device)
{
    size_t used = strlen(list), length = strlen(device);
    for (const char *at = list; (at = strstr(at, device)); at++)
        if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
            return;
    if (used + 1 + length < DEVICE_LIST)
        snprintf(list + used, DEVICE_LIST - used, "%s%s", used ? "," : "", device);
}

/* What a context can use. */
struct resources {
    char adapters[DEVICE_LIST];
    bool has_loopback;
    bool has_connections; /* reliable ones, whose RDMA the adapter does alone */
    bool has_srd;         /* EFA's protocol, which signals no events */
};

/* UCX 1.13 tells them only in print, as words of the form "protocol/device". */
static struct resources list_resources(void)
{
    struct resources found = {.adapters = ""};
    char *text = NULL, *rest;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return found;
    ucp_context_print_info(context, stream);
    fclose(stream);
    for (char *word = strtok_r(text, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest)) {
        const char *slash = strchr(word, '/');
        bool connects = slash && (strncmp(word, "rc_", 3) == 0 || strncmp(word, "dc_", 3) == 0) &&
                        strncmp(word, "rc_gda/", 7) != 0; /* which a GPU drives */
        bool is_srd = strncmp(word, "srd/", 4) == 0;
        if (connects || is_srd)
            add_device(found.adapters, slash + 1);
        found.has_loopback |= strcmp(word, "tcp/lo") == 0;
        found.has_connections |= connects;
        found.has_srd |= is_srd;
    }
    free(text);
    return found;
}

/* A job keeps to the RDMA devices if there are any, because each poll makes a system call for every
 * TCP interface. On one host it has loopback as well, or alone. Nothing listens before a worker
 * exists, so trying all devices first opens nothing. */
static bool choose_devices(struct resources *found, struct sh_error *error)
{
    static char devices[DEVICE_LIST];
    *devices = '\0';
    if (host->adapter && open_context(host->device, false, error)) {
        *found = list_resources();
        if (*found->adapters && chosen_devices)
            return true;
        ucp_cleanup(context);
        memcpy(devices, found->adapters, sizeof devices);
        if (*devices && host->one_host && found->has_loopback)
            add_device(devices, "lo");
    }
    if (!(*devices ? open_context(devices, false, error)
                   : open_context(host->one_host ? "lo" : NULL, true, error)))
        return false;
    *found = list_resources();
    return true;
}

static bool open_transport(const struct sh_transport_host *library,
                           struct sh_transport_traits *traits, struct sh_error *error)
{
    host = library;
    struct resources found;
    if (!choose_devices(&found, error))
        return false;
    bool rdma = *found.adapters;
    over_tcp = !rdma;
    signals_events = !found.has_srd;
    *traits = (struct sh_transport_traits){
        .message_size = rdma ? RDMA_MESSAGE : TCP_MESSAGE,
        .tail_from = rdma ? SIZE_MAX : TCP_TAIL_FROM,
        .write_from = rdma ? RDMA_FROM : SIZE_MAX,
        .read_from = rdma ? RDMA_FROM : SIZE_MAX, /* over TCP, UCX emulates RDMA in small pieces */
        .transfer_size = SIZE_MAX,
        .pins = rdma,
        .locks_memory = rdma,
        .on_adapter = rdma,
        .one_sided = found.has_connections,
        .writes_linger =
            found.has_connections, /* a flush ends with the adapter's acknowledgement */
    };
    snprintf(traits->name, sizeof traits->name, "UCX %u.%u %s RDMA", UCP_API_MAJOR, minor_version(),
             rdma ? "with" : "without");
    snprintf(traits->device, sizeof traits->device, "%s",
             chosen_devices ? chosen_devices : "all devices");
    return true;
}

static void close_transport(void)
{
    ucp_cleanup(context);
}

/* Endpoints */

static ucs_status_t on_message(void *argument, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *params)
{
    (void)header, (void)header_size;
    const struct sh_endpoint *endpoint = argument;
    if (!endpoint->closing && !(params->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        host->received(endpoint->port, data, size);
    return UCS_OK;
}

static bool prepare_worker(struct sh_endpoint *endpoint, void *address, size_t *address_size,
                           struct sh_error *error)
{
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_message,
        .arg = endpoint,
    };
    ucs_status_t status = ucp_worker_set_am_recv_handler(endpoint->worker, &handler);
    if (status != UCS_OK)
        return explain(error, "ucp_worker_set_am_recv_handler", status);
    if (!signals_events || ucp_worker_get_efd(endpoint->worker, &endpoint->descriptor) != UCS_OK)
        endpoint->descriptor = SH_ARM_NEVER;

    /* Without shared memory: the library maps what can be mapped, and this is for the rest. */
    ucp_worker_attr_t attributes = {
        .field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
        .address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY,
    };
    status = ucp_worker_query(endpoint->worker, &attributes);
    if (status != UCS_OK)
        return explain(error, "ucp_worker_query", status);
    bool fits = attributes.address_length <= SH_MAX_ADDRESS;
    if (fits)
        memcpy(address, attributes.address, *address_size = attributes.address_length);
    ucp_worker_release_address(endpoint->worker, attributes.address);
    return fits || explain(error, "too many devices in UCX_NET_DEVICES", UCS_ERR_EXCEEDS_LIMIT);
}

static struct sh_endpoint *open_endpoint(struct sh_port *port, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    ucp_worker_params_t params = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    struct sh_endpoint *endpoint = host->alloc(1, sizeof *endpoint);
    endpoint->port = port;
    ucs_status_t status = ucp_worker_create(context, &params, &endpoint->worker);
    if (status != UCS_OK)
        explain(error, "ucp_worker_create", status);
    else if (prepare_worker(endpoint, address, address_size, error))
        return endpoint;
    else
        ucp_worker_destroy(endpoint->worker);
    free(endpoint);
    return NULL;
}

static void close_route(struct sh_route *route)
{
    for (struct sh_remote_key *key = route->keys, *next; key; key = next) {
        next = key->next;
        ucp_rkey_destroy(key->handle);
        free(key);
    }
    /* By force, because the peer may be gone already, and nothing that matters is under way. */
    ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                  .flags = UCP_EP_CLOSE_FLAG_FORCE};
    void *request = ucp_ep_close_nbx(route->handle, &params);
    if (!UCS_PTR_IS_PTR(request))
        return;
    for (int i = 0; i < CLOSING_POLLS && ucp_request_check_status(request) == UCS_INPROGRESS; i++)
        ucp_worker_progress(route->endpoint->worker);
    ucp_request_free(request);
}

static void remove_region(struct sh_endpoint *endpoint, struct sh_region *region)
{
    struct sh_region **link = &endpoint->regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    ucp_mem_unmap(context, region->handle);
    free(region);
}

static void close_endpoint(struct sh_endpoint *endpoint)
{
    endpoint->closing = true;
    for (struct sh_route *route = endpoint->routes; route; route = route->next)
        close_route(route);
    ucp_worker_destroy(endpoint->worker);
    for (struct sh_route *route = endpoint->routes, *next; route; route = next) {
        next = route->next;
        free(route);
    }
    while (endpoint->regions)
        remove_region(endpoint, endpoint->regions);
    free(endpoint);
}

static bool poll_endpoint(struct sh_endpoint *endpoint)
{
    return ucp_worker_progress(endpoint->worker) > 0;
}

static int arm(struct sh_endpoint *endpoint)
{
    if (endpoint->descriptor < 0)
        return SH_ARM_NEVER;
    ucs_status_t status = ucp_worker_arm(endpoint->worker);
    if (status == UCS_OK)
        return endpoint->descriptor;
    return status == UCS_ERR_BUSY ? SH_ARM_AGAIN : SH_ARM_NEVER;
}

/* Routes and work */

static void report(const struct sh_route *route, ucs_status_t status)
{
    host->failed(route->endpoint->port, route->channel, ucs_status_string(status));
}

static void on_broken_route(void *route, ucp_ep_h handle, ucs_status_t status)
{
    (void)handle;
    report(route, status);
}

static struct sh_route *connect_route(struct sh_endpoint *endpoint, struct sh_channel *channel,
                                      const void *address, size_t address_size)
{
    (void)address_size;
    struct sh_route *route = host->alloc(1, sizeof *route);
    *route = (struct sh_route){.next = endpoint->routes, .endpoint = endpoint, .channel = channel};
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = UCP_ERR_HANDLING_MODE_PEER,
        .err_handler = {on_broken_route, route},
    };
    ucs_status_t status = ucp_ep_create(endpoint->worker, &params, &route->handle);
    if (status == UCS_OK)
        return endpoint->routes = route;
    if (status == UCS_ERR_UNREACHABLE && !over_tcp)
        host->failed(endpoint->port, channel,
                     "no RDMA device reaches it, and UCX_NET_DEVICES=all would allow TCP too");
    else
        report(route, status);
    free(route);
    return NULL;
}

/* A write is a put and a flush, which may complete in either order. */
static uintptr_t add_requests(struct sh_work *work, int change)
{
    work->scratch[0] = (void *)((uintptr_t)work->scratch[0] + (uintptr_t)change);
    return (uintptr_t)work->scratch[0];
}

static void on_completion(void *request, ucs_status_t status, void *argument)
{
    struct sh_work *work = argument;
    ucp_request_free(request);
    if (status != UCS_OK)
        report(work->route, status);
    else if (add_requests(work, -1) == 0)
        host->finished(work);
}

static void track(struct sh_work *work, ucs_status_ptr_t request)
{
    if (request)
        add_requests(work, 1);
    if (UCS_PTR_IS_ERR(request))
        report(work->route, UCS_PTR_STATUS(request));
}

static ucs_status_ptr_t send_message(struct sh_work *work, ucp_request_param_t *params)
{
    ucp_ep_h route = work->route->handle;
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    params->flags = UCP_AM_SEND_FLAG_EAGER;
    params->memory_type = UCS_MEMORY_TYPE_HOST; /* or UCX asks a GPU's driver each time */
    if (!over_tcp || (work->size > TCP_COPIED_UP_TO && !work->tail_size))
        return ucp_am_send_nbx(route, MESSAGE_ID, NULL, 0, work->local, work->size, params);
    /* UCX copies a short list and calls send, which is faster than its sendmsg for one buffer. */
    ucp_dt_iov_t *list = (ucp_dt_iov_t *)&work->scratch[1];
    list[0] = (ucp_dt_iov_t){work->local, work->size};
    list[1] = (ucp_dt_iov_t){(void *)work->tail, work->tail_size};
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    params->datatype = UCP_DATATYPE_IOV;
    return ucp_am_send_nbx(route, MESSAGE_ID, NULL, 0, list, work->tail_size ? 2 : 1, params);
}

static enum sh_start_result start(struct sh_endpoint *endpoint, struct sh_work *work)
{
    (void)endpoint;
    ucp_ep_h route = work->route->handle;
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_completion,
        .user_data = work,
    };
#if UCP_API_VERSION >= UCP_VERSION(1, 13)
    if (work->region) { /* UCX has no cache in which to find it */
        params.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
        params.memh = work->region->handle;
    }
#endif
    /* Held at one meanwhile, since UCX may complete a request while it starts the next. */
    work->scratch[0] = (void *)1;
    switch (work->kind) {
    case SH_WORK_SEND:
        track(work, send_message(work, &params));
        break;
    case SH_WORK_WRITE:
        track(work, ucp_put_nbx(route, work->local, work->size, work->remote, work->key->handle,
                                &params));
        track(work, ucp_ep_flush_nbx(route, &params));
        break;
    case SH_WORK_READ:
        track(work, ucp_get_nbx(route, work->local, work->size, work->remote, work->key->handle,
                                &params));
        break;
    }
    return add_requests(work, -1) == 0 ? SH_WORK_DONE : SH_WORK_STARTED;
}

/* Memory */

static bool pack_key(const struct sh_region *region, void *base, struct sh_packed_key *key)
{
    void *packed;
    size_t size;
    if (ucp_rkey_pack(context, region->handle, &packed, &size) != UCS_OK)
        return false;
    bool fits = size <= sizeof key->bytes;
    if (fits) {
        *key = (struct sh_packed_key){.base = (uintptr_t)base, .size = (uint32_t)size};
        memcpy(key->bytes, packed, size);
    }
    ucp_rkey_buffer_release(packed);
    return fits;
}

static struct sh_region *add_region(struct sh_endpoint *endpoint, void *base, size_t size,
                                    enum sh_work_kind use, struct sh_packed_key *key)
{
    (void)use;
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = base,
        .length = size,
    };
    ucp_mem_h handle;
    if (ucp_mem_map(context, &params, &handle) != UCS_OK)
        return NULL;
    struct sh_region *region = host->alloc(1, sizeof *region);
    *region = (struct sh_region){endpoint->regions, handle};
    endpoint->regions = region;
    if (!key || pack_key(region, base, key))
        return region;
    remove_region(endpoint, region);
    return NULL;
}

static struct sh_remote_key *unpack_key(struct sh_route *route, const struct sh_packed_key *packed)
{
    ucp_rkey_h handle;
    if (ucp_ep_rkey_unpack(route->handle, packed->bytes, &handle) != UCS_OK)
        return NULL;
    struct sh_remote_key *key = host->alloc(1, sizeof *key);
    *key = (struct sh_remote_key){route->keys, handle};
    return route->keys = key;
}

const struct sh_transport sh_transport_module = {
    .abi = SH_TRANSPORT_ABI,
    .open = open_transport,
    .close = close_transport,
    .open_endpoint = open_endpoint,
    .close_endpoint = close_endpoint,
    .connect = connect_route,
    .start = start,
    .poll = poll_endpoint,
    .arm = arm,
    .add_region = add_region,
    .remove_region = remove_region,
    .unpack_key = unpack_key,
};
