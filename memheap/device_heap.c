#include "memheap/device_heap.h"

#include "memheap/allocator.h"
#include "sshmem/cuda_extent.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* Small blocks share extents of this size, and a larger block has its own. */
#define SMALLEST_EXTENT ((size_t)16 << 20)
/* As cudaMalloc's, which kernels rely on. */
#define ALIGNMENT ((size_t)256)
/* Larger sizes fit no GPU. Clamping them keeps the arithmetic from wrapping. */
#define LARGEST_REQUEST ((size_t)1 << 50)

struct extent {
    struct sh_range addresses; /* first, as the key of `by_address` */
    size_t number;
    struct sh_allocator allocator;
    char *views[]; /* by rank in the node */
};

/* Only a collective call changes these, so one reads them without the lock. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct extent **by_number; /* with gaps */
static size_t numbers;
static void *by_address;

static const struct sh_job *job;
static bool needs_staging;

static int compare_extents(const void *left, const void *right)
{
    return sh_range_compare(*(const struct sh_range *)left, *(const struct sh_range *)right);
}

static int compare_pes(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

size_t sh_device_locate(const void *address, struct sh_device_place *place)
{
    struct sh_range byte = {(uintptr_t)address, (uintptr_t)address + 1};
    size_t room = 0;
    pthread_rwlock_rdlock(&lock);
    struct extent *const *found = tfind(&byte, &by_address, compare_extents);
    if (found) {
        *place = (struct sh_device_place){(*found)->number, byte.start - (*found)->addresses.start};
        room = (*found)->addresses.end - byte.start;
    }
    pthread_rwlock_unlock(&lock);
    return room;
}

char *sh_device_mapped(struct sh_device_place place, int pe)
{
    const int *rank = bsearch(&pe, job->node_pes, (size_t)job->node_size, sizeof pe, compare_pes);
    pthread_rwlock_rdlock(&lock);
    const struct extent *extent = by_number[place.extent];
    char *base = rank && extent ? extent->views[rank - job->node_pes] : NULL;
    pthread_rwlock_unlock(&lock);
    return base ? base + place.offset : NULL;
}

bool sh_is_in_device_heap_slowly(const void *address)
{
    struct sh_place on_host;
    struct sh_device_place place;
    return !sh_locate(address, 1, &on_host) && sh_device_locate(address, &place);
}

bool sh_is_device_memory_slowly(const void *address)
{
    struct sh_place place;
    if (!address || sh_locate(address, 1, &place))
        return false;
    return sh_is_in_device_heap(address) || sh_cuda_memory_at(address) == SH_MEMORY_OF_DEVICE;
}

void sh_refuse_device_slowly(const char *routine, const char *name, const void *address)
{
    if (sh_is_device_memory_slowly(address))
        sh_die(routine,
               "%s (%p) is device memory, which this routine does not support there; use host "
               "memory",
               name, address);
}

static void list(const char *routine, struct extent *extent)
{
    while (extent->number < numbers && by_number[extent->number])
        extent->number++;
    pthread_rwlock_wrlock(&lock);
    if (extent->number == numbers) {
        struct extent **longer = sh_alloc(2 * numbers + 1, sizeof(struct extent *));
        for (size_t i = 0; i < numbers; i++)
            longer[i] = by_number[i];
        free(by_number);
        by_number = longer;
        numbers = 2 * numbers + 1;
    }
    by_number[extent->number] = extent;
    bool is_listed = tsearch(extent, &by_address, compare_extents);
    pthread_rwlock_unlock(&lock);
    if (!is_listed)
        sh_die(routine, "no private memory for the list of extents; raise the memory limit");
}

/* Returns whether it has mapped all. */
static bool attach_neighbours(struct extent *extent, const struct sh_cu_handle *key)
{
    bool has_all = true;
    for (int rank = 0; rank < job->node_size; rank++) {
        if (rank == job->node_rank)
            continue;
        struct sh_error error = {"it shares no host memory with this PE"};
        const void *their_key = sh_mapped(sh_place_in_control(key), 1, job->node_pes[rank]);
        extent->views[rank] = their_key ? sh_cuda_attach(their_key, &error) : NULL;
        if (extent->views[rank])
            continue;
        sh_debug("staging the device memory of PE %d: %s", job->node_pes[rank], error.text);
        has_all = false;
    }
    return has_all;
}

static struct extent *create(struct sh_agreement *call, size_t size, struct sh_cu_handle *key)
{
    char *base = sh_cuda_create(size, key, &call->error);
    if (!sh_agree(call, base)) {
        if (base)
            sh_cuda_destroy(base);
        return NULL;
    }
    struct extent *extent = sh_alloc(1, sizeof *extent + (size_t)job->node_size * sizeof base);
    extent->addresses = (struct sh_range){(uintptr_t)base, (uintptr_t)base + size};
    extent->views[job->node_rank] = base;
    bool has_all = attach_neighbours(extent, key) && job->node_size == job->npes;
    list(call->routine, extent);
    needs_staging |= !sh_agree(call, has_all);
    return extent;
}

static void detach_neighbours(struct extent *extent)
{
    for (int rank = 0; rank < job->node_size; rank++) {
        if (rank != job->node_rank && extent->views[rank])
            sh_cuda_detach(extent->views[rank]);
    }
}

static void destroy(struct extent *extent)
{
    pthread_rwlock_wrlock(&lock);
    tdelete(extent, &by_address, compare_extents);
    by_number[extent->number] = NULL;
    pthread_rwlock_unlock(&lock);
    sh_cuda_destroy(extent->views[job->node_rank]);
    sh_allocator_clear(&extent->allocator);
    free(extent);
}

static void give_back(struct sh_agreement *call, struct extent *extent)
{
    detach_neighbours(extent);
    sh_agree(call, true);
    destroy(extent);
}

/* The one empty extent that is kept, so that a loop of small allocations costs no driver calls. */
static struct extent *find_spare(void)
{
    for (size_t i = 0; i < numbers; i++) {
        if (by_number[i] && !by_number[i]->allocator.used)
            return by_number[i];
    }
    return NULL;
}

static void *take_block(struct extent *extent, size_t size)
{
    size_t capacity = sh_range_size(extent->addresses);
    struct sh_range block = sh_allocator_find(&extent->allocator, size, ALIGNMENT, 0, capacity);
    if (block.end > capacity)
        return NULL;
    sh_allocator_add(&extent->allocator, block);
    return extent->views[job->node_rank] + block.start;
}

void *sh_device_heap_allocate(struct sh_agreement *call, size_t size, struct sh_cu_handle *key)
{
    if (!job)
        job = call->job;
    size = sh_min(size, LARGEST_REQUEST);
    for (size_t i = 0; i < numbers; i++) {
        /* A small block in a large extent would keep all of that from going back. */
        bool is_shared = by_number[i] && sh_range_size(by_number[i]->addresses) == SMALLEST_EXTENT;
        void *block = is_shared ? take_block(by_number[i], size) : NULL;
        if (block) {
            sh_agree(call, true);
            return block;
        }
    }
    size_t extent_size = sh_max(sh_round_up(size, SH_CUDA_GRAIN), SMALLEST_EXTENT);
    struct extent *extent = create(call, extent_size, key), *spare = extent ? NULL : find_spare();
    if (spare) {
        give_back(call, spare);
        sh_agree(call, true); /* PEs may share a GPU */
        extent = create(call, extent_size, key);
    }
    return extent ? take_block(extent, size) : NULL;
}

void sh_device_heap_free(const char *routine, void *block)
{
    struct sh_device_place place = {0};
    struct sh_range found;
    sh_device_locate(block, &place);
    struct extent *extent = by_number[place.extent];
    if (!sh_allocator_look_up(&extent->allocator, place.offset, &found))
        sh_die(routine, "%p is not an allocated block; was it already freed?", block);
    if (found.start != place.offset)
        sh_die(routine, "%p is %zu bytes into a block; pass the block's start", block,
               place.offset - found.start);
    struct sh_agreement call;
    sh_agreement_begin(&call, job, routine, sh_agreement_digest(place.offset, 0, ~place.extent));
    sh_agree(&call, true);
    bool could_be_spare = sh_range_size(extent->addresses) == SMALLEST_EXTENT && !find_spare();
    sh_allocator_remove(&extent->allocator, found);
    if (extent->allocator.used || could_be_spare)
        return;
    give_back(&call, extent);
    sh_agree(&call, true); /* PEs may share a GPU, and each may now count on the room */
}

bool sh_device_heap_needs_staging(void)
{
    return needs_staging;
}

bool sh_device_heap_detach(void)
{
    for (size_t i = 0; i < numbers; i++) {
        if (by_number[i])
            detach_neighbours(by_number[i]);
    }
    return by_address;
}

void sh_device_heap_destroy(void)
{
    for (size_t i = 0; i < numbers; i++) {
        if (by_number[i])
            destroy(by_number[i]);
    }
    needs_staging = false;
}
