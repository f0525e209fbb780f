/* What this PE has issued and not yet completed. Before each operation it calls the weakest routine
 * that makes the result certain: nothing, a fence or a quiet. */
#ifndef TESTS_RANDOM_PENDING_H
#define TESTS_RANDOM_PENDING_H

#include "expect.h"

#include <stdbool.h>
#include <string.h>

enum access {
    WRITE,           /* a put or an update, which fences order */
    BLOCKING_ATOMIC, /* fences order it too, and it is complete on return */
    READ,            /* a get, which only a quiet puts behind a write */
    LATE_ATOMIC      /* its result arrives by the next quiet */
};

struct operation {
    shmem_ctx_t ctx;
    enum access access;
    int pe;
    char *start; /* symmetric */
    size_t bytes;
    char *buffer;   /* private, and freed on completion */
    char *expected; /* if not NULL, what `buffer` holds by then */
    bool is_fenced;
};

enum { MOST_PENDING = 64 };
static struct operation pending[MOST_PENDING];
static int pending_count;

static void retire(struct operation *operation)
{
    EXPECT(!operation->expected ||
           memcmp(operation->buffer, operation->expected, operation->bytes) == 0);
    if (operation->buffer) /* so that a read of it after completion shows */
        *(volatile char *)operation->buffer ^= 1;
    free(operation->buffer);
    free(operation->expected);
}

/* A `pe` of -1 stands for all. */
static void note_completion(shmem_ctx_t ctx, int pe)
{
    for (int i = pending_count - 1; i >= 0; i--) {
        if (pending[i].ctx == ctx && (pe < 0 || pending[i].pe == pe)) {
            retire(&pending[i]);
            pending[i] = pending[--pending_count];
        }
    }
}

static void quiet(shmem_ctx_t ctx, int pe)
{
    if (pe < 0)
        shmem_ctx_quiet(ctx);
    else
        shmem_ctx_pe_quiet(ctx, &pe, 1);
    note_completion(ctx, pe);
}

static void fence(shmem_ctx_t ctx)
{
    shmem_ctx_fence(ctx);
    for (int i = 0; i < pending_count; i++)
        pending[i].is_fenced |= pending[i].ctx == ctx;
}

static void clear_the_way(const struct operation *next)
{
    if (pending_count == MOST_PENDING)
        quiet(pending[0].ctx, -1);
    for (int i = 0; i < pending_count; i++) {
        const struct operation *earlier = &pending[i];
        if (earlier->pe != next->pe || earlier->start >= next->start + next->bytes ||
            next->start >= earlier->start + earlier->bytes ||
            (earlier->access == READ && next->access == READ))
            continue;
        if (earlier->ctx != next->ctx || earlier->access != WRITE || next->access >= READ) {
            quiet(earlier->ctx, i % 2 ? earlier->pe : -1);
            i = -1; /* the list has changed */
        } else if (!earlier->is_fenced) {
            fence(earlier->ctx);
        }
    }
}

static void note_issue(struct operation operation, bool is_complete)
{
    if (is_complete)
        retire(&operation);
    else
        pending[pending_count++] = operation;
}

#endif
