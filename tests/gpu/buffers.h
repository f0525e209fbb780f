/* Buffers of every kind, which tests fill and check through a stream of their own. */
#ifndef TESTS_GPU_BUFFERS_H
#define TESTS_GPU_BUFFERS_H

#include "tests/forall/scenario.h"
#include "tests/gpu/driver.h"

#include <stdbool.h>

#ifdef STAND_IN
#include "tests/gpu/stand_in/counts.h"
#endif

#define DRIVER(call) EXPECT_EQUAL(call, SH_CUDA_SUCCESS)
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define RUN_SCENARIOS(scenarios) run_scenarios(scenarios, LENGTH(scenarios), argc, argv)

enum kind { HOST_HEAP, DEVICE_HEAP, HOST_PRIVATE, DEVICE_PRIVATE, KINDS };
enum { UNTOUCHED = 0xee };

static sh_cu_stream test_stream;

/* Neighbours take different devices, where there are several. */
static inline void choose_device(void)
{
    int count, device;
    sh_cu_context context;
    if (test_stream)
        return;
    DRIVER(cuInit(0));
    DRIVER(cuDeviceGetCount(&count));
    DRIVER(cuDeviceGet(&device, me % count));
    DRIVER(cuDevicePrimaryCtxRetain(&context, device));
    DRIVER(cuCtxSetCurrent(context));
    DRIVER(cuStreamCreate(&test_stream, SH_CU_STREAM_NON_BLOCKING));
    /* From this on, the library knows private device memory too. */
    shmem_free(shmem_malloc_with_hints(1, SHMEMX_MALLOC_DEVICE));
}

static inline bool is_on_device(enum kind kind)
{
    return kind == DEVICE_HEAP || kind == DEVICE_PRIVATE;
}

static inline char *allocate(enum kind kind, size_t bytes)
{
    choose_device();
    sh_cu_address address = 0;
    if (kind == DEVICE_PRIVATE)
        DRIVER(cuMemAlloc(&address, bytes));
    char *buffer =
        kind == DEVICE_PRIVATE ? (char *)(uintptr_t)address
        : kind == HOST_PRIVATE
            ? malloc(bytes)
            : shmem_malloc_with_hints(bytes, kind == DEVICE_HEAP ? SHMEMX_MALLOC_DEVICE : 0);
    EXPECT(buffer);
    return buffer;
}

static inline void release(enum kind kind, char *buffer)
{
    if (kind == DEVICE_PRIVATE)
        DRIVER(cuMemFree((uintptr_t)buffer));
    else if (kind == HOST_PRIVATE)
        free(buffer);
    else
        shmem_free(buffer);
}

static inline void copy_now(void *dest, const void *source, size_t bytes)
{
    DRIVER(cuMemcpyAsync((uintptr_t)dest, (uintptr_t)source, bytes, test_stream));
    DRIVER(cuStreamSynchronize(test_stream));
}

/* For the caller to free. No short period, so that a part in the wrong place shows. */
static inline char *pattern(size_t bytes, unsigned seed)
{
    char *data = malloc(bytes + 1);
    EXPECT(data);
    for (size_t i = 0; i < bytes; i++)
        data[i] = (char)(((i + 1) * 2654435761U >> 13) + i / 4093 + (size_t)seed * 29);
    return data;
}

static inline char *blank(size_t bytes)
{
    return memset(pattern(bytes, 0), UNTOUCHED, bytes);
}

/* Both free `data`. */
static inline void fill(char *buffer, char *data, size_t bytes)
{
    copy_now(buffer, data, bytes);
    free(data);
}

static inline bool holds(const char *buffer, char *data, size_t bytes)
{
    char *found = malloc(bytes + 1);
    copy_now(found, buffer, bytes);
    bool is_equal = memcmp(found, data, bytes) == 0;
    free(found);
    free(data);
    return is_equal;
}

static inline int previous_pe(void)
{
    return (me + npes - 1) % npes;
}

#endif
