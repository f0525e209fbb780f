/* Compares our declarations of the driver with the toolkit's, and prints each difference.
 * test_declarations.sh supplies lists.h, with CONSTANTS and TEST_CUDA_CALLS; without it, as under
 * scripts/lint, which has no toolkit either, the file is empty. */
#if __has_include("lists.h")

#include "lists.h"
#include "sshmem/cuda_api.h"

#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int differences;

static void compare(bool same, const char *what)
{
    if (!same) {
        printf("differs: %s\n", what);
        differences++;
    }
}

#define COMPATIBLE(a, b) __builtin_types_compatible_p(a, b)
#define MEMBER(type, member) (((type *)0)->member)

static void compare_constants(void)
{
#define CONSTANT(name, value) compare((long long)(name) == (value), "the value of " #name);
    CONSTANTS(CONSTANT)
}

static void compare_layouts(void)
{
#define TYPE(ours, theirs)                                                        \
    compare(sizeof(ours) == sizeof(theirs) && _Alignof(ours) == _Alignof(theirs), \
            "the size of " #theirs)
#define FIELD(our_type, ours, their_type, theirs)                       \
    compare(offsetof(our_type, ours) == offsetof(their_type, theirs) && \
                sizeof(__typeof__(MEMBER(our_type, ours))) ==           \
                    sizeof(__typeof__(MEMBER(their_type, theirs))),     \
            "the field " #theirs)
#define ROWS_FIELD(ours, theirs) FIELD(struct sh_cu_rows, ours, CUDA_MEMCPY2D, theirs)
#define SIDE(ours, theirs)                            \
    ROWS_FIELD(ours.x, theirs##XInBytes);             \
    ROWS_FIELD(ours.y, theirs##Y);                    \
    ROWS_FIELD(ours.memory_type, theirs##MemoryType); \
    ROWS_FIELD(ours.host, theirs##Host);              \
    ROWS_FIELD(ours.device, theirs##Device);          \
    ROWS_FIELD(ours.array, theirs##Array);            \
    ROWS_FIELD(ours.pitch, theirs##Pitch)

    TYPE(struct sh_cu_handle, CUipcMemHandle);
    TYPE(struct sh_cu_handle, CUipcEventHandle);
    FIELD(struct sh_cu_handle, bytes, CUipcMemHandle, reserved);
    FIELD(struct sh_cu_handle, bytes, CUipcEventHandle, reserved);
    TYPE(struct sh_cu_rows, CUDA_MEMCPY2D);
    SIDE(source, src);
    SIDE(dest, dst);
    ROWS_FIELD(width, WidthInBytes);
    ROWS_FIELD(height, Height);
}

#define ALL_CALLS(X) SH_CUDA_CALLS(X) TEST_CUDA_CALLS(X)

/* With the layouts equal, the toolkit's structures may stand for ours. Its enumerations are
 * compatible with unsigned, so whole function types can be compared. */
#define sh_cu_rows CUDA_MEMCPY2D_st
#define sh_cu_handle CUipcMemHandle_st
#define WITH_MEMORY(name, suffix, parameters) typedef sh_cu_result name##_with_memory parameters;
ALL_CALLS(WITH_MEMORY)
#undef sh_cu_handle
#define sh_cu_handle CUipcEventHandle_st
#define WITH_EVENT(name, suffix, parameters) typedef sh_cu_result name##_with_event parameters;
ALL_CALLS(WITH_EVENT)

static void compare_calls(void)
{
#define TEXT(word) #word
#define EXPANDED(name) TEXT(name)
#define CALL(name, suffix, parameters)                           \
    compare(COMPATIBLE(__typeof__(name), name##_with_memory) ||  \
                COMPATIBLE(__typeof__(name), name##_with_event), \
            "the type of " #name);                               \
    compare(strcmp(#name #suffix, EXPANDED(name)) == 0, "the symbol " EXPANDED(name));
    ALL_CALLS(CALL)
}

int main(void)
{
    compare_constants();
    compare_layouts();
    compare_calls();
    return differences != 0;
}

#endif
