/* The libfabric transport. Each endpoint has a domain of its own, so none needs a lock. */
#include "transports/modules/ofi_choice.h"

#include "base/range.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE = 16 << 10,          /* the most that ofi_rxm sends in one piece */
    RDMA_FROM = 16 << 10,        /* what does not fit one message; not tuned on a real adapter */
    SOCKET_RDMA_FROM = 64 << 10, /* later, since the kernel copies the data either way */
    RECEIVES = 32,
    COMPLETIONS_PER_POLL = 16
};

_Static_assert(sizeof(struct fi_context2) <= sizeof((struct sh_work *)0)->scratch &&
                   offsetof(struct sh_work, scratch) == 0,
               "a work doubles as its libfabric context");

struct receive {
    struct fi_context2 context;
    struct receive *next_unposted;
    char bytes[MESSAGE];
};

struct sh_endpoint {
    struct sh_port *port;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *handle;
    int descriptor;

    struct receive *receives, *unposted;
    struct sh_region *receive_region;
    struct sh_region *regions;
    uint64_t keys_issued;
    struct sh_route *routes;
};

struct sh_route {
    struct sh_route *next;
    fi_addr_t address;
    struct sh_remote_key *keys;
};

struct sh_region {
    struct sh_region *next;
    struct fid_mr *handle;
};

struct sh_remote_key {
    struct sh_remote_key *next;
    uint64_t value;
};

static const struct sh_transport_host *host;
static struct fi_info *info;
static struct sh_ofi_provider provider;
static size_t largest_send;

static bool needs(int mr_mode)
{
    return info->domain_attr->mr_mode & mr_mode;
}

static bool succeeded(struct sh_error *error, const char *call, int result)
{
    if (result)
        snprintf(error->text, sizeof error->text, "%s: %s", call, fi_strerror(-result));
    return result == 0;
}

/* Memory */

static struct sh_region *register_memory(struct sh_endpoint *endpoint, void *base, size_t size,
                                         uint64_t access)
{
    struct fid_mr *handle;
    if (fi_mr_reg(endpoint->domain, base, size, access, 0, ++endpoint->keys_issued, 0, &handle,
                  NULL))
        return NULL;
    if (needs(FI_MR_ENDPOINT) &&
        (fi_mr_bind(handle, &endpoint->handle->fid, 0) || fi_mr_enable(handle))) {
        fi_close(&handle->fid);
        return NULL;
    }
    struct sh_region *region = host->alloc(1, sizeof *region);
    *region = (struct sh_region){endpoint->regions, handle};
    return endpoint->regions = region;
}

static struct sh_region *add_region(struct sh_endpoint *endpoint, void *base, size_t size,
                                    enum sh_work_kind use, struct sh_packed_key *key)
{
    static const uint64_t local_access[] = {
        [SH_WORK_SEND] = FI_SEND, [SH_WORK_WRITE] = FI_WRITE, [SH_WORK_READ] = FI_READ | FI_WRITE};
    if (!key)
        return register_memory(endpoint, base, size, local_access[use]);
    struct sh_region *region = register_memory(
        endpoint, base, size, FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE);
    if (!region)
        return NULL;
    uint64_t value = fi_mr_key(region->handle);
    *key = (struct sh_packed_key){.base = needs(FI_MR_VIRT_ADDR) ? (uintptr_t)base : 0,
                                  .size = value == FI_KEY_NOTAVAIL ? 0 : sizeof value};
    memcpy(key->bytes, &value, sizeof value);
    return region;
}

static void remove_region(struct sh_endpoint *endpoint, struct sh_region *region)
{
    struct sh_region **link = &endpoint->regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    fi_close(&region->handle->fid);
    free(region);
}

static void *descriptor_of(const struct sh_region *region)
{
    return region ? fi_mr_desc(region->handle) : NULL;
}

static struct sh_remote_key *unpack_key(struct sh_route *route, const struct sh_packed_key *packed)
{
    struct sh_remote_key *key = host->alloc(1, sizeof *key);
    key->next = route->keys;
    memcpy(&key->value, packed->bytes, sizeof key->value);
    return route->keys = key;
}

/* Endpoints */

static int post_receives(struct sh_endpoint *endpoint)
{
    for (struct receive *receive; (receive = endpoint->unposted);) {
        ssize_t result = fi_recv(endpoint->handle, receive->bytes, largest_send,
                                 descriptor_of(endpoint->receive_region), FI_ADDR_UNSPEC, receive);
        if (result)
            return result == -FI_EAGAIN ? 0 : (int)result;
        endpoint->unposted = receive->next_unposted;
    }
    return 0;
}

static void recycle(struct sh_endpoint *endpoint, struct receive *receive)
{
    receive->next_unposted = endpoint->unposted;
    endpoint->unposted = receive;
}

static int start_receiving(struct sh_endpoint *endpoint)
{
    endpoint->receives = host->alloc(RECEIVES, sizeof *endpoint->receives);
    if (needs(FI_MR_LOCAL)) {
        endpoint->receive_region = register_memory(endpoint, endpoint->receives,
                                                   RECEIVES * sizeof *endpoint->receives, FI_RECV);
        if (!endpoint->receive_region)
            return -FI_ENOMEM;
    }
    for (size_t i = 0; i < RECEIVES; i++)
        recycle(endpoint, &endpoint->receives[i]);
    return post_receives(endpoint);
}

/* With a descriptor to sleep on, if the provider has one that would wake us. */
static int open_completions(struct sh_endpoint *endpoint)
{
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    endpoint->descriptor = SH_ARM_NEVER;
    if (provider.descriptor_fires &&
        fi_cq_open(endpoint->domain, &attributes, &endpoint->completions, NULL) == 0) {
        if (fi_control(&endpoint->completions->fid, FI_GETWAIT, &endpoint->descriptor))
            endpoint->descriptor = SH_ARM_NEVER;
        return 0;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(endpoint->domain, &attributes, &endpoint->completions, NULL);
}

static bool build_endpoint(struct sh_endpoint *e, struct sh_error *error)
{
    struct fi_av_attr addresses = {.type = info->domain_attr->av_type};
    return succeeded(error, "fi_fabric", fi_fabric(info->fabric_attr, &e->fabric, NULL)) &&
           succeeded(error, "fi_domain", fi_domain(e->fabric, info, &e->domain, NULL)) &&
           succeeded(error, "fi_av_open", fi_av_open(e->domain, &addresses, &e->addresses, NULL)) &&
           succeeded(error, "fi_cq_open", open_completions(e)) &&
           succeeded(error, "fi_endpoint", fi_endpoint(e->domain, info, &e->handle, NULL)) &&
           succeeded(error, "fi_ep_bind", fi_ep_bind(e->handle, &e->addresses->fid, 0)) &&
           succeeded(error, "fi_ep_bind",
                     fi_ep_bind(e->handle, &e->completions->fid, FI_TRANSMIT | FI_RECV)) &&
           succeeded(error, "fi_enable", fi_enable(e->handle));
}

static void free_route(struct sh_route *route)
{
    for (struct sh_remote_key *key = route->keys, *next; key; key = next) {
        next = key->next;
        free(key);
    }
    free(route);
}

static void remove_regions(struct sh_endpoint *endpoint)
{
    while (endpoint->regions)
        remove_region(endpoint, endpoint->regions);
}

/* An endpoint cannot close before the regions that are bound to it. Other regions have to outlast
 * the operations that use them, and only closing the endpoint ends those. */
static bool close_handle(struct sh_endpoint *endpoint)
{
    if (needs(FI_MR_ENDPOINT)) {
        for (size_t i = 0; endpoint->receive_region && i < RECEIVES; i++)
            fi_cancel(&endpoint->handle->fid, &endpoint->receives[i]);
        remove_regions(endpoint);
    }
    return fi_close(&endpoint->handle->fid) == 0;
}

/* Also takes an endpoint that is only half built. */
static void close_endpoint(struct sh_endpoint *endpoint)
{
    if (endpoint->handle && !close_handle(endpoint))
        return; /* it may still write to its receive buffers, so they stay */
    remove_regions(endpoint);
    if (endpoint->completions)
        fi_close(&endpoint->completions->fid);
    if (endpoint->addresses)
        fi_close(&endpoint->addresses->fid);
    if (endpoint->domain)
        fi_close(&endpoint->domain->fid);
    if (endpoint->fabric)
        fi_close(&endpoint->fabric->fid);
    for (struct sh_route *route = endpoint->routes, *next; route; route = next) {
        next = route->next;
        free_route(route);
    }
    free(endpoint->receives);
    free(endpoint);
}

static struct sh_endpoint *open_endpoint(struct sh_port *port, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    struct sh_endpoint *endpoint = host->alloc(1, sizeof *endpoint);
    endpoint->port = port;
    *address_size = SH_MAX_ADDRESS;
    if (build_endpoint(endpoint, error) && succeeded(error, "fi_recv", start_receiving(endpoint)) &&
        succeeded(error, "fi_getname", fi_getname(&endpoint->handle->fid, address, address_size)))
        return endpoint;
    close_endpoint(endpoint);
    return NULL;
}

static struct sh_route *connect_route(struct sh_endpoint *endpoint, struct sh_channel *channel,
                                      const void *address, size_t address_size)
{
    /* Aligned, as the provider may read it as a structure. */
    _Alignas(max_align_t) char copy[SH_MAX_ADDRESS] = {0};
    memcpy(copy, address, address_size);
    fi_addr_t inserted;
    if (fi_av_insert(endpoint->addresses, copy, 1, &inserted, 0, NULL) != 1) {
        host->failed(endpoint->port, channel, "fi_av_insert refused its address");
        return NULL;
    }
    struct sh_route *route = host->alloc(1, sizeof *route);
    *route = (struct sh_route){.next = endpoint->routes, .address = inserted};
    return endpoint->routes = route;
}

/* Work */

static ssize_t post(struct sh_endpoint *endpoint, struct sh_work *work)
{
    void *descriptor = descriptor_of(work->region);
    if (work->kind == SH_WORK_SEND)
        return fi_send(endpoint->handle, work->local, work->size, descriptor, work->route->address,
                       work);
    struct fi_msg_rma transfer = {
        .msg_iov = &(struct iovec){work->local, work->size},
        .desc = &descriptor,
        .iov_count = 1,
        .addr = work->route->address,
        .rma_iov = &(struct fi_rma_iov){work->remote, work->size, work->key->value},
        .rma_iov_count = 1,
        .context = work,
    };
    if (work->kind == SH_WORK_WRITE)
        return fi_writemsg(endpoint->handle, &transfer, FI_COMPLETION | FI_DELIVERY_COMPLETE);
    return fi_readmsg(endpoint->handle, &transfer, FI_COMPLETION);
}

static enum sh_start_result start(struct sh_endpoint *endpoint, struct sh_work *work)
{
    bool inject = work->kind == SH_WORK_SEND && work->size <= info->tx_attr->inject_size;
    ssize_t result =
        inject ? fi_inject(endpoint->handle, work->local, work->size, work->route->address)
               : post(endpoint, work);
    if (result == -FI_EAGAIN)
        return SH_WORK_BUSY;
    if (result)
        host->failed(endpoint->port, work->channel, fi_strerror((int)-result));
    return inject && !result ? SH_WORK_DONE : SH_WORK_STARTED;
}

static bool is_receive(const struct sh_endpoint *endpoint, const void *context)
{
    return (uintptr_t)context - (uintptr_t)endpoint->receives < RECEIVES * sizeof(struct receive);
}

static void take_error(struct sh_endpoint *endpoint)
{
    struct fi_cq_err_entry entry = {0};
    if (fi_cq_readerr(endpoint->completions, &entry, 0) != 1)
        return;
    const struct sh_work *work = is_receive(endpoint, entry.op_context) ? NULL : entry.op_context;
    char detail[128] = "", reason[sizeof detail + 64];
    const char *cause = entry.prov_errno ? fi_cq_strerror(endpoint->completions, entry.prov_errno,
                                                          entry.err_data, detail, sizeof detail)
                                         : NULL;
    const char *kind = fi_strerror(entry.err);
    bool says_more = cause && *cause && strcmp(cause, kind) != 0;
    snprintf(reason, sizeof reason, "%.60s%s%.127s", kind, says_more ? ": " : "",
             says_more ? cause : "");
    host->failed(endpoint->port, work ? work->channel : NULL, reason);
}

static bool poll_endpoint(struct sh_endpoint *endpoint)
{
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    /* Not straight after their messages, when the program is waiting for those. */
    int failure = post_receives(endpoint);
    ssize_t count = fi_cq_read(endpoint->completions, entries, COMPLETIONS_PER_POLL);
    if (count == -FI_EAVAIL)
        take_error(endpoint);
    else if (failure || (count < 0 && count != -FI_EAGAIN))
        host->failed(endpoint->port, NULL, fi_strerror(failure ? -failure : (int)-count));
    for (ssize_t i = 0; i < count; i++) {
        if (is_receive(endpoint, entries[i].op_context)) {
            struct receive *receive = entries[i].op_context;
            host->received(endpoint->port, receive->bytes, entries[i].len);
            recycle(endpoint, receive);
        } else {
            host->finished(entries[i].op_context);
        }
    }
    return count > 0;
}

static int arm(struct sh_endpoint *endpoint)
{
    if (endpoint->descriptor < 0 || post_receives(endpoint) || endpoint->unposted)
        return SH_ARM_NEVER;
    struct fid *completions = &endpoint->completions->fid;
    int result = fi_trywait(endpoint->fabric, &completions, 1);
    if (result == FI_SUCCESS)
        return endpoint->descriptor;
    return result == -FI_EAGAIN ? SH_ARM_AGAIN : SH_ARM_NEVER;
}

/* Start-up */

/* An offer's largest message may be that of RDMA, while a send has to fit one packet. */
static size_t ask_largest_send(const struct sh_endpoint *endpoint)
{
    /* FI_OPT_MAX_MSG_SIZE, which headers before 1.22 lack though a later library may be loaded. */
    enum { MAX_MSG_SIZE = FI_OPT_FI_HMEM_P2P + 4 };
    size_t size, length = sizeof size;
    return fi_getopt(&endpoint->handle->fid, FI_OPT_ENDPOINT, MAX_MSG_SIZE, &size, &length) == 0
               ? size
               : SIZE_MAX;
}

/* Being on offer does not mean that an adapter admits this process, or has resources left. */
static bool try_adapter(struct sh_error *reason)
{
    struct sh_endpoint *endpoint = host->alloc(1, sizeof *endpoint);
    bool works = build_endpoint(endpoint, reason);
    if (works)
        largest_send = sh_min(largest_send, ask_largest_send(endpoint));
    works = works && succeeded(reason, "fi_recv", start_receiving(endpoint));
    close_endpoint(endpoint);
    if (works && largest_send < SH_MIN_MESSAGE)
        snprintf(reason->text, sizeof reason->text, "it sends only %zu bytes at a time",
                 largest_send);
    return works && largest_send >= SH_MIN_MESSAGE;
}

static bool take_offer(const struct fi_info *offer, struct sh_error *reason)
{
    info = fi_dupinfo(offer);
    if (!info)
        return succeeded(reason, "fi_dupinfo", -FI_ENOMEM);
    /* Delivery is asked for write by write. As the default it would slow every message. */
    info->tx_attr->op_flags = 0;
    provider = sh_ofi_provider_of(info, host);
    largest_send = sh_min(info->ep_attr->max_msg_size, MESSAGE);
    if (!provider.on_adapter || try_adapter(reason))
        return true;
    fi_freeinfo(info);
    return false;
}

static bool open_transport(const struct sh_transport_host *library,
                           struct sh_transport_traits *traits, struct sh_error *error)
{
    host = library;
    if (!sh_ofi_choose(host, take_offer, error))
        return false;
    *traits = (struct sh_transport_traits){
        .message_size = largest_send,
        .tail_from = SIZE_MAX,
        .write_from = provider.on_adapter ? RDMA_FROM : SOCKET_RDMA_FROM,
        .read_from = provider.on_adapter ? RDMA_FROM : SOCKET_RDMA_FROM,
        .transfer_size = info->ep_attr->max_msg_size,
        .pins = provider.on_adapter,
        .locks_memory = provider.on_adapter,
        .local_regions = needs(FI_MR_LOCAL),
        .on_adapter = provider.on_adapter,
        .one_sided = provider.one_sided,
        .writes_linger = provider.writes_linger,
        .lasting_variable = sh_ofi_lasting_default(info),
    };
    snprintf(traits->name, sizeof traits->name, "libfabric %s",
             provider.protocol ? provider.protocol : info->fabric_attr->prov_name);
    snprintf(traits->device, sizeof traits->device, "%s", info->domain_attr->name);
    snprintf(traits->passed_over, sizeof traits->passed_over, "%.199s", error->text);
    return true;
}

static void close_transport(void)
{
    fi_freeinfo(info);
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
