/* Completion queues and endpoints. All objects of a kind share one table of calls, as the real
 * ones do, and the library opens one endpoint at a time. */
#include "tests/fabrics/imitation.h"

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { OPTION_MAX_MSG_SIZE = 12 /* from libfabric 1.22 */, OWN_ERROR = 4711 };

static struct tables {
    struct fi_ops_domain domain;
    struct fi_ops queue_basics, endpoint_basics;
    struct fi_ops_cq queue;
    struct fi_ops_ep endpoint;
    struct fi_ops_msg messages;
    struct fi_ops_rma rma;
} real, own;

static void *_Atomic failed_write;

static bool is_busy(void)
{
    return imitated->is_busy && random() % 4 == 0;
}

/* Completion queues */

static int control_queue(struct fid *queue, int command, void *argument)
{
    static int silent = -1;
    if (command != FI_GETWAIT || imitated->wait != WAIT_IS_SILENT)
        return real.queue_basics.control(queue, command, argument);
    if (silent < 0)
        silent = eventfd(0, EFD_CLOEXEC);
    *(int *)argument = silent;
    return 0;
}

static ssize_t read_queue(struct fid_cq *queue, void *entries, size_t count)
{
    if (failed_write)
        return -FI_EAVAIL;
    return is_busy() ? -FI_EAGAIN : real.queue.read(queue, entries, count);
}

static ssize_t read_error(struct fid_cq *queue, struct fi_cq_err_entry *entry, uint64_t flags)
{
    if (!failed_write)
        return real.queue.readerr(queue, entry, flags);
    *entry = (struct fi_cq_err_entry){
        .op_context = failed_write, .err = FI_EIO, .prov_errno = OWN_ERROR};
    failed_write = NULL;
    return 1;
}

static const char *explain(struct fid_cq *queue, int error, const void *data, char *text,
                           size_t size)
{
    if (error != OWN_ERROR)
        return real.queue.strerror(queue, error, data, text, size);
    snprintf(text, size, "the security group lets nothing through");
    return text;
}

static bool has_wait_object(void)
{
    return imitated->wait != WAIT_IS_ABSENT && !wait_is_ruled_out;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
                      struct fid_cq **queue, void *context)
{
    static int can_wait = -1; /* as libfabric does, it reads the variable once */
    if (can_wait < 0)
        can_wait = has_wait_object();
    if (attributes->wait_obj != FI_WAIT_NONE && !can_wait)
        return -FI_ENOSYS;
    int result = real.domain.cq_open(domain, attributes, queue, context);
    if (result)
        return result;
    if (!own.queue.size) {
        own.queue_basics = real.queue_basics = *(*queue)->fid.ops;
        own.queue_basics.control = control_queue;
        own.queue = real.queue = *(*queue)->ops;
        own.queue.read = read_queue;
        own.queue.readerr = read_error;
        own.queue.strerror = explain;
    }
    (*queue)->fid.ops = &own.queue_basics;
    (*queue)->ops = &own.queue;
    return 0;
}

/* Endpoints */

static int close_endpoint(struct fid *endpoint)
{
    if (has_bound_regions(endpoint))
        return -FI_EBUSY;
    forget_receiver(endpoint);
    return real.endpoint_basics.close(endpoint);
}

static ssize_t cancel(struct fid *endpoint, void *context)
{
    forget_receiver(endpoint);
    return real.endpoint.cancel(endpoint, context);
}

static int get_option(struct fid *endpoint, int level, int option, void *value, size_t *size)
{
    if (level != FI_OPT_ENDPOINT || option != OPTION_MAX_MSG_SIZE || !imitated->largest_send)
        return real.endpoint.getopt(endpoint, level, option, value, size);
    *(size_t *)value = imitated->largest_send;
    *size = sizeof(size_t);
    return 0;
}

static ssize_t receive(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor,
                       fi_addr_t source, void *context)
{
    require_registered(descriptor, buffer, size, FI_RECV);
    note_receiver(descriptor, &endpoint->fid);
    return is_busy() ? -FI_EAGAIN
                     : real.messages.recv(endpoint, buffer, size, NULL, source, context);
}

static bool is_too_large(size_t size)
{
    return imitated->largest_send && size > imitated->largest_send;
}

static ssize_t send_message(struct fid_ep *endpoint, const void *buffer, size_t size,
                            void *descriptor, fi_addr_t target, void *context)
{
    require_registered(descriptor, buffer, size, FI_SEND);
    if (is_too_large(size))
        return -FI_EINVAL;
    return is_busy() ? -FI_EAGAIN
                     : real.messages.send(endpoint, buffer, size, NULL, target, context);
}

static ssize_t inject(struct fid_ep *endpoint, const void *buffer, size_t size, fi_addr_t target)
{
    if (is_too_large(size))
        return -FI_EINVAL;
    return is_busy() ? -FI_EAGAIN : real.messages.inject(endpoint, buffer, size, target);
}

static struct fi_msg_rma checked(const struct fi_msg_rma *transfer, uint64_t access)
{
    require_registered(*transfer->desc, transfer->msg_iov->iov_base, transfer->msg_iov->iov_len,
                       access);
    static void *no_descriptor;
    struct fi_msg_rma bare = *transfer;
    bare.desc = &no_descriptor;
    return bare;
}

static ssize_t read_remote(struct fid_ep *endpoint, const struct fi_msg_rma *transfer,
                           uint64_t flags)
{
    struct fi_msg_rma bare = checked(transfer, FI_READ);
    return is_busy() ? -FI_EAGAIN : real.rma.readmsg(endpoint, &bare, flags);
}

static ssize_t write_remote(struct fid_ep *endpoint, const struct fi_msg_rma *transfer,
                            uint64_t flags)
{
    struct fi_msg_rma bare = checked(transfer, FI_WRITE);
    if (imitated->fails_writes) {
        failed_write = transfer->context;
        return 0;
    }
    return is_busy() ? -FI_EAGAIN : real.rma.writemsg(endpoint, &bare, flags);
}

static void learn_calls_of(const struct fid_ep *endpoint)
{
    own.endpoint_basics = real.endpoint_basics = *endpoint->fid.ops;
    own.endpoint_basics.close = close_endpoint;
    own.endpoint = real.endpoint = *endpoint->ops;
    own.endpoint.cancel = cancel;
    own.endpoint.getopt = get_option;
    own.messages = real.messages = *endpoint->msg;
    own.messages.recv = receive;
    own.messages.send = send_message;
    own.messages.inject = inject;
    own.rma = real.rma = *endpoint->rma;
    own.rma.readmsg = read_remote;
    own.rma.writemsg = write_remote;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *offer, struct fid_ep **endpoint,
                         void *context)
{
    (void)offer;
    int result = real.domain.endpoint(domain, true_offer, endpoint, context);
    if (result)
        return result;
    if (!own.endpoint.size)
        learn_calls_of(*endpoint);
    (*endpoint)->fid.ops = &own.endpoint_basics;
    (*endpoint)->ops = &own.endpoint;
    (*endpoint)->msg = &own.messages;
    (*endpoint)->rma = &own.rma;
    return 0;
}

void imitate_domain(struct fid_domain *domain)
{
    if (!own.domain.size) {
        own.domain = real.domain = *domain->ops;
        own.domain.cq_open = open_queue;
        own.domain.endpoint = open_endpoint;
    }
    domain->ops = &own.domain;
}
