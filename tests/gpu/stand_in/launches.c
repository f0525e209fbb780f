/* The program's own code on a stream: host functions, and what passes for kernels. */
#include "tests/gpu/stand_in/internal.h"

#include <string.h>

enum { MAX_ADDRESSES = 16 };

struct host_function {
    struct work work;
    void (*run)(void *);
    void *argument;
};

struct kernel {
    struct work work;
    void (*run)(void **pointers, void *argument);
    void *pointers[MAX_ADDRESSES];
    struct region *regions[MAX_ADDRESSES];
    max_align_t argument[];
};

static void run_host_function(struct work *work)
{
    struct host_function *function = (struct host_function *)work;
    function->run(function->argument);
}

sh_cu_result cuLaunchHostFunc(sh_cu_stream stream, void (*run)(void *), void *argument)
{
    ENTER(NEEDS_CONTEXT);
    struct host_function *function = zeroed(sizeof *function);
    *function = (struct host_function){{.run = run_host_function}, run, argument};
    enqueue(find_stream(stream), &function->work);
    return SH_CUDA_SUCCESS;
}

static void run_kernel(struct work *work)
{
    struct kernel *kernel = (struct kernel *)work;
    kernel->run(kernel->pointers, kernel->argument);
}

static void retire_kernel(struct work *work)
{
    struct kernel *kernel = (struct kernel *)work;
    for (size_t i = 0; i < MAX_ADDRESSES && kernel->regions[i]; i++)
        kernel->regions[i]->queued--;
}

sh_cu_result stand_in_launch(sh_cu_stream stream, void (*run)(void **pointers, void *argument),
                             const sh_cu_address *addresses, size_t count, const void *argument,
                             size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct stream *queue = find_stream(stream);
    if (stream_context(queue) != current_context())
        return SH_CUDA_ERROR_INVALID_HANDLE;
    if (count > MAX_ADDRESSES)
        die("more addresses than are modelled");
    struct place places[MAX_ADDRESSES];
    for (size_t i = 0; i < count; i++)
        if (!locate(&places[i], addresses[i], 1) || !places[i].region)
            return SH_CUDA_ERROR_INVALID_VALUE;

    struct kernel *kernel = zeroed(sizeof *kernel + bytes);
    kernel->work = (struct work){.run = run_kernel, .retire = retire_kernel};
    kernel->run = run;
    for (size_t i = 0; i < count; i++) {
        kernel->pointers[i] = places[i].bytes;
        kernel->regions[i] = places[i].region;
        places[i].region->queued++;
    }
    if (bytes)
        memcpy(kernel->argument, argument, bytes);
    enqueue(queue, &kernel->work);
    return SH_CUDA_SUCCESS;
}
