/* Registered memory under FI_MR_LOCAL and FI_MR_ENDPOINT. A region is its own descriptor. */
#include "tests/fabrics/imitation.h"

#include <pthread.h>
#include <rdma/fi_errno.h>
#include <stdlib.h>
#include <sys/queue.h>

struct region {
    struct fid_mr handle, *inner;
    uintptr_t start, end;
    uint64_t access;
    bool is_enabled;
    const struct fid *bound_to, *receiver;
    LIST_ENTRY(region) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, region) regions;
static struct fi_ops_mr true_calls, calls;

static int close_region(struct fid *handle)
{
    struct region *region = (struct region *)handle;
    imitation_require(!region->receiver, "a region has to outlast the receives that use it");
    int result = fi_close(&region->inner->fid);
    pthread_mutex_lock(&lock);
    LIST_REMOVE(region, link);
    pthread_mutex_unlock(&lock);
    free(region);
    return result;
}

static int bind_region(struct fid *handle, struct fid *endpoint, uint64_t flags)
{
    imitation_require(imitated->mr_mode & FI_MR_ENDPOINT && !flags, "no binding is on offer");
    pthread_mutex_lock(&lock);
    ((struct region *)handle)->bound_to = endpoint;
    pthread_mutex_unlock(&lock);
    return 0;
}

static int control_region(struct fid *handle, int command, void *argument)
{
    struct region *region = (struct region *)handle;
    imitation_require(command == FI_ENABLE && !argument && region->bound_to,
                      "a region is bound before it is enabled");
    region->is_enabled = true;
    region->handle.key = fi_mr_key(region->inner);
    return 0;
}

static int register_memory(struct fid *domain, const void *buffer, size_t size, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **handle,
                           void *context)
{
    static struct fi_ops basics = {.size = sizeof basics,
                                   .close = close_region,
                                   .bind = bind_region,
                                   .control = control_region};
    struct fid_mr *inner;
    int result = true_calls.reg(domain, buffer, size, access, offset, key, flags, &inner, context);
    if (result)
        return result;
    struct region *region = malloc(sizeof *region);
    if (!region)
        abort();
    bool is_enabled = !(imitated->mr_mode & FI_MR_ENDPOINT);
    *region = (struct region){.handle = {{FI_CLASS_MR, context, &basics},
                                         region,
                                         is_enabled ? fi_mr_key(inner) : FI_KEY_NOTAVAIL},
                              .inner = inner,
                              .start = (uintptr_t)buffer,
                              .end = (uintptr_t)buffer + size,
                              .access = access,
                              .is_enabled = is_enabled};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&regions, region, link);
    pthread_mutex_unlock(&lock);
    *handle = &region->handle;
    return 0;
}

void imitate_regions(struct fid_domain *domain)
{
    if (!calls.size) {
        calls = true_calls = *domain->mr;
        calls.reg = register_memory;
    }
    domain->mr = &calls;
}

void require_registered(const void *descriptor, const void *buffer, size_t size, uint64_t access)
{
    const struct region *region = descriptor;
    imitation_require(region || !(imitated->mr_mode & FI_MR_LOCAL), "a buffer needs a descriptor");
    imitation_require(!region || (region->is_enabled && (region->access & access) &&
                                  (uintptr_t)buffer >= region->start &&
                                  (uintptr_t)buffer + size <= region->end),
                      "a descriptor has to cover its buffer and allow its use");
}

bool has_bound_regions(const struct fid *endpoint)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (struct region *region = LIST_FIRST(&regions); region; region = LIST_NEXT(region, link))
        found |= region->bound_to == endpoint;
    pthread_mutex_unlock(&lock);
    return found;
}

void note_receiver(void *descriptor, const struct fid *endpoint)
{
    if (!descriptor)
        return;
    pthread_mutex_lock(&lock);
    ((struct region *)descriptor)->receiver = endpoint;
    pthread_mutex_unlock(&lock);
}

void forget_receiver(const struct fid *endpoint)
{
    pthread_mutex_lock(&lock);
    for (struct region *region = LIST_FIRST(&regions); region; region = LIST_NEXT(region, link))
        if (region->receiver == endpoint)
            region->receiver = NULL;
    pthread_mutex_unlock(&lock);
}
