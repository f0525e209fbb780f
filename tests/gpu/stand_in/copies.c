/* Copies. Even pageable memory is read and written only when the stream gets there. */
#include "tests/gpu/stand_in/internal.h"

#include <string.h>

enum { MAX_PITCH = INT32_MAX, DEVICE_PITCH_UNIT = 512 };

struct side {
    struct place place;
    size_t pitch;
};

struct copy {
    struct work work;
    struct side dest, source;
    size_t width, height;
};

static void run_copy(struct work *work)
{
    struct copy *copy = (struct copy *)work;
    for (size_t row = 0; row < copy->height; row++)
        memmove(copy->dest.place.bytes + row * copy->dest.pitch,
                copy->source.place.bytes + row * copy->source.pitch, copy->width);
}

static void retire_copy(struct work *work)
{
    struct copy *copy = (struct copy *)work;
    if (copy->dest.place.region)
        copy->dest.place.region->queued--;
    if (copy->source.place.region)
        copy->source.place.region->queued--;
}

static void submit(struct stream *stream, struct copy fields)
{
    struct place dest = fields.dest.place, source = fields.source.place;
    struct copy *copy = zeroed(sizeof *copy);
    *copy = fields;
    copy->work = (struct work){.run = run_copy, .retire = retire_copy};
    if (dest.region)
        dest.region->queued++;
    if (source.region)
        source.region->queued++;
    enqueue(stream, &copy->work);

    size_t bytes = fields.width * fields.height;
    if (!dest.on_device && !source.on_device)
        synchronize(stream);
    else if (dest.on_device && source.on_device)
        counts.device_bytes += bytes;
    else if (dest.region && source.region)
        counts.pinned_bytes += bytes;
    else
        counts.pageable_bytes += bytes;
}

static sh_cu_result copy_run(sh_cu_address dest, sh_cu_address source, size_t bytes,
                             struct stream *stream, bool device_only)
{
    struct copy copy = {.width = bytes, .height = 1};
    if (!bytes)
        return SH_CUDA_SUCCESS;
    if (!locate(&copy.dest.place, dest, bytes) || !locate(&copy.source.place, source, bytes))
        return SH_CUDA_ERROR_INVALID_VALUE;
    if (device_only && !(copy.dest.place.on_device && copy.source.place.on_device))
        return SH_CUDA_ERROR_INVALID_VALUE;
    submit(stream, copy);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuMemcpyAsync(sh_cu_address dest, sh_cu_address source, size_t bytes,
                           sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    return copy_run(dest, source, bytes, find_stream(stream), false);
}

sh_cu_result cuMemcpyDtoDAsync(sh_cu_address dest, sh_cu_address source, size_t bytes,
                               sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    return copy_run(dest, source, bytes, find_stream(stream), true);
}

static bool locate_rows(struct side *side, const struct sh_cu_side *given, size_t width,
                        size_t height)
{
    size_t extent;
    if (given->pitch > MAX_PITCH || width > given->pitch || given->x > given->pitch - width ||
        __builtin_mul_overflow(height - 1, given->pitch, &extent) ||
        __builtin_add_overflow(extent, width, &extent))
        return false;
    unsigned type = given->memory_type;
    sh_cu_address base = type == SH_CU_MEMORYTYPE_HOST ? (uintptr_t)given->host : given->device;
    side->pitch = given->pitch;
    return locate(&side->place, base + given->y * given->pitch + given->x, extent) &&
           (type == SH_CU_MEMORYTYPE_UNIFIED ||
            type == (side->place.on_device ? SH_CU_MEMORYTYPE_DEVICE : SH_CU_MEMORYTYPE_HOST));
}

sh_cu_result cuMemcpy2DAsync(const struct sh_cu_rows *rows, sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    struct stream *queue = find_stream(stream);
    struct copy copy = {.width = rows->width, .height = rows->height};
    if (!copy.width || !copy.height)
        return SH_CUDA_SUCCESS;
    if (!locate_rows(&copy.dest, &rows->dest, copy.width, copy.height) ||
        !locate_rows(&copy.source, &rows->source, copy.width, copy.height))
        return SH_CUDA_ERROR_INVALID_VALUE;
    /* Between device memories, only the pitches that cuMemAllocPitch gives are sure to work. */
    if (copy.dest.place.on_device && copy.source.place.on_device &&
        (copy.dest.pitch % DEVICE_PITCH_UNIT || copy.source.pitch % DEVICE_PITCH_UNIT))
        return SH_CUDA_ERROR_INVALID_VALUE;
    submit(queue, copy);
    return SH_CUDA_SUCCESS;
}
