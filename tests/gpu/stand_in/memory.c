/* Device memory, a peer's mapped here, and registered host memory. A device address lies in a
 * reservation that faults; the bytes are in another mapping. */
#include "tests/gpu/stand_in/internal.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 512, WINDOW = ALIGNMENT << 16, MARGIN = 1 << 16, FRESH_BYTE = 0xa5 };

static struct region *regions;
static size_t allocated;

static size_t *count_of(enum region_kind kind)
{
    return kind == ALLOCATION ? &counts.allocations
           : kind == MAPPING  ? &counts.mappings
                              : &counts.registrations;
}

static void add(struct region fields)
{
    struct region *region = zeroed(sizeof *region);
    *region = fields;
    region->owner = current_owner();
    region->next = regions;
    regions = region;
    ++*count_of(region->kind);
}

/* The address spells the process's id, so processes differ even without randomization. */
static sh_cu_address add_on_device(enum region_kind kind, struct shared shared)
{
    size_t size = shared.size + WINDOW + 2 * MARGIN;
    void *reserved =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        die("out of address space");
    sh_cu_address address = (uintptr_t)reserved + MARGIN;
    address += ((sh_cu_address)getpid() * ALIGNMENT - address) % WINDOW;
    add((struct region){.kind = kind,
                        .address = address,
                        .size = shared.size,
                        .reserved = (uintptr_t)reserved,
                        .reserved_size = size,
                        .shared = shared,
                        .opens = 1});
    return address;
}

static void discard(struct region *region)
{
    if (region->queued)
        die("work on this memory is still queued");
    struct region **link = &regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    if (region->kind != REGISTRATION) {
        munmap((void *)(uintptr_t)region->reserved, region->reserved_size);
        shared_close(&region->shared);
    }
    --*count_of(region->kind);
    free(region);
}

static struct region *overlapping(sh_cu_address address, size_t size)
{
    for (struct region *region = regions; region; region = region->next) {
        if (region->kind == REGISTRATION && !survives(region->owner))
            continue;
        if (address - region->reserved < region->reserved_size || region->reserved - address < size)
            return region;
    }
    return NULL;
}

static struct region *in_use(sh_cu_address address, size_t size)
{
    struct region *region = overlapping(address, size);
    if (region && !survives(region->owner))
        die("the memory went with the last reference to its context");
    return region;
}

static struct region *starting_at(sh_cu_address address, enum region_kind kind)
{
    struct region *region = in_use(address, 1);
    return region && region->address == address && region->kind == kind ? region : NULL;
}

static bool holds(const struct region *region, sh_cu_address address, size_t size)
{
    return size <= region->size && address - region->address <= region->size - size;
}

static bool is_mapped(sh_cu_address address, size_t size)
{
    size_t offset = address % (size_t)sysconf(_SC_PAGESIZE);
    return msync((void *)(uintptr_t)(address - offset), size + offset, MS_ASYNC) == 0;
}

bool locate(struct place *place, sh_cu_address address, size_t size)
{
    struct region *region = in_use(address, size);
    *place = (struct place){(char *)(uintptr_t)address, region, false};
    if (!region)
        return is_mapped(address, size);
    if (!holds(region, address, size))
        return false;
    place->on_device = region->kind != REGISTRATION;
    if (place->on_device)
        place->bytes = (char *)region->shared.bytes + (address - region->address);
    return true;
}

sh_cu_result cuMemGetInfo(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT);
    *available = settings.memory - allocated;
    *total = settings.memory;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuMemAlloc(sh_cu_address *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct shared shared;
    if (!bytes)
        return SH_CUDA_ERROR_INVALID_VALUE;
    if (bytes > settings.memory - allocated || !shared_create(&shared, bytes, FRESH_BYTE))
        return SH_CUDA_ERROR_OUT_OF_MEMORY;
    allocated += bytes;
    *address = add_on_device(ALLOCATION, shared);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuMemFree(sh_cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    if (!address)
        return SH_CUDA_SUCCESS;
    struct region *region = starting_at(address, ALLOCATION);
    if (!region)
        die("not an address from cuMemAlloc");
    if (shared_is_imported(&region->shared))
        die("another process still has this memory open");
    allocated -= region->size;
    discard(region);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuIpcGetMemHandle(struct sh_cu_handle *handle, sh_cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    struct region *region = starting_at(address, ALLOCATION);
    if (!region)
        return SH_CUDA_ERROR_INVALID_VALUE;
    shared_export(&region->shared, SHARED_MEMORY, handle);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuIpcOpenMemHandle(sh_cu_address *address, struct sh_cu_handle handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != SH_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return SH_CUDA_ERROR_INVALID_VALUE;
    struct shared shared;
    sh_cu_result result = shared_import(&shared, SHARED_MEMORY, &handle);
    if (result)
        return result;
    for (struct region *region = regions; region; region = region->next) {
        if (region->kind == MAPPING && region->shared.inode == shared.inode &&
            region->owner.context == current_context() && survives(region->owner)) {
            shared_close(&shared);
            region->opens++;
            *address = region->address;
            return SH_CUDA_SUCCESS;
        }
    }
    *address = add_on_device(MAPPING, shared);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuIpcCloseMemHandle(sh_cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    struct region *region = starting_at(address, MAPPING);
    if (!region)
        die("not an address from cuIpcOpenMemHandle");
    if (--region->opens == 0)
        discard(region);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuMemHostRegister(void *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const unsigned known = SH_CU_MEMHOSTREGISTER_PORTABLE | SH_CU_MEMHOSTREGISTER_DEVICEMAP;
    sh_cu_address start = (uintptr_t)address;
    if (!bytes || flags & ~known || !is_mapped(start, bytes))
        return SH_CUDA_ERROR_INVALID_VALUE;
    struct region *other = overlapping(start, bytes);
    if (other)
        return other->kind == REGISTRATION ? SH_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                           : SH_CUDA_ERROR_INVALID_VALUE;
    add((struct region){.kind = REGISTRATION,
                        .address = start,
                        .size = bytes,
                        .reserved = start,
                        .reserved_size = bytes});
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuMemHostUnregister(void *address)
{
    ENTER(NEEDS_CONTEXT);
    struct region *region = starting_at((uintptr_t)address, REGISTRATION);
    if (!region)
        return SH_CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    discard(region);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuPointerGetAttributes(unsigned count, unsigned *attributes, void **values,
                                    sh_cu_address address)
{
    ENTER(NEEDS_INIT);
    struct region *region = overlapping(address, 1);
    unsigned type = 0;
    if (region && survives(region->owner) && holds(region, address, 1))
        type = region->kind == REGISTRATION ? SH_CU_MEMORYTYPE_HOST : SH_CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == SH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = type;
        else if (attributes[i] == SH_CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)values[i] = 0;
        else if (attributes[i] == SH_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
            *(unsigned *)values[i] = type && region->syncs_memops;
        else
            die("this attribute is not modelled");
    }
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuPointerSetAttribute(const void *value, unsigned attribute, sh_cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    struct region *region = overlapping(address, 1);
    if (attribute != SH_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS || !region || !holds(region, address, 1))
        return SH_CUDA_ERROR_INVALID_VALUE;
    region->syncs_memops = *(const unsigned *)value;
    return SH_CUDA_SUCCESS;
}
