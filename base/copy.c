#include "base/copy.h"

typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

/* Going forwards, each load would seem to the processor to depend on the store before it. */
SH_VECTOR_CLONES static void copy_backwards(char *dest, const char *source, size_t bytes)
{
    size_t ragged = (uintptr_t)(dest + bytes) % sizeof(vector);
    if (ragged <= bytes) { /* so that no store straddles two cache lines */
        bytes -= ragged;
        memmove(dest + bytes, source + bytes, ragged);
    }
#pragma GCC unroll 4
    for (size_t left = bytes / sizeof(vector); left > 0; left--) {
        bytes -= sizeof(vector);
        *(vector *)(dest + bytes) = *(const vector *)(source + bytes);
    }
    memmove(dest, source, bytes);
}

SH_VECTOR_CLONES static void copy_twice(char *first, char *second, const char *source, size_t bytes)
{
    size_t done = 0;
#pragma GCC unroll 2
    for (; bytes - done >= sizeof(vector); done += sizeof(vector)) {
        vector value = *(const vector *)(source + done);
        *(vector *)(first + done) = value;
        *(vector *)(second + done) = value;
    }
    memcpy(first + done, source + done, bytes - done);
    memcpy(second + done, source + done, bytes - done);
}

void sh_copy_backwards(char *dest, const char *source, size_t bytes)
{
    copy_backwards(dest, source, bytes);
}

void sh_copy_twice(char *first, char *second, const char *source, size_t bytes)
{
    copy_twice(first, second, source, bytes);
}
