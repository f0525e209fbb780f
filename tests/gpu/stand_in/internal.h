/* A libcuda.so.1 for machines without a GPU. Where the driver's documentation leaves a choice, it
 * takes the least convenient one, and it aborts on what is undefined. cuInit reads its settings:
 *
 *   STAND_IN_DEVICES   how many devices there are (2)
 *   STAND_IN_MEMORY    the bytes that a process may allocate (1 GiB)
 *   STAND_IN_NO_IPC    if 1, no handle opens, as between GPUs without peer access
 *
 * One lock guards everything; only the streams' work and waits for it run outside. */
#ifndef TESTS_GPU_STAND_IN_INTERNAL_H
#define TESTS_GPU_STAND_IN_INTERNAL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#pragma GCC visibility push(default)
#include "tests/gpu/driver.h"
#include "tests/gpu/stand_in/counts.h"
#pragma GCC visibility pop
#include "tests/gpu/stand_in/codes.h"

/* process.c */

struct CUctx_st {
    int device;
    unsigned references, resets;
    struct stream *default_stream;
};

struct settings {
    size_t devices, memory;
    bool no_ipc;
};

extern pthread_mutex_t big_lock;
extern struct settings settings;
extern struct stand_in_counts counts;
extern _Thread_local bool on_stream_thread;

enum need { NEEDS_INIT, NEEDS_CONTEXT };
sh_cu_result enter(enum need need, const char *call);
void leave(const sh_cu_result *entered);

/* Opens a call of the driver, and holds the lock until it returns. */
#define ENTER(need)                                                                     \
    __attribute__((cleanup(leave))) const sh_cu_result entered = enter(need, __func__); \
    if (entered)                                                                        \
    return entered

_Noreturn void die(const char *why);
void *zeroed(size_t bytes);
sh_cu_context current_context(void);

/* The context that an object was made in, and dies with. */
struct owner {
    sh_cu_context context;
    unsigned resets;
};

struct owner current_owner(void);
bool survives(struct owner owner);

/* Never repeats, unlike an address from malloc, so a stale handle always shows. */
void *new_handle(void);

/* sharing.c */

enum shared_kind { SHARED_MEMORY = 0x4d454d31, SHARED_EVENT = 0x45564e31 };

struct shared {
    void *bytes;
    size_t size;
    int file;
    ino_t inode;
};

bool shared_create(struct shared *shared, size_t size, unsigned char fill);
void shared_export(const struct shared *shared, enum shared_kind kind, struct sh_cu_handle *handle);
sh_cu_result shared_import(struct shared *shared, enum shared_kind kind,
                           const struct sh_cu_handle *handle);
bool shared_is_imported(const struct shared *shared);
void shared_close(struct shared *shared);

/* memory.c */

enum region_kind { ALLOCATION, MAPPING, REGISTRATION };

struct region {
    struct region *next;
    enum region_kind kind;
    struct owner owner;
    sh_cu_address address;
    size_t size;
    /* What the region keeps for itself: for device memory, a margin too. */
    sh_cu_address reserved;
    size_t reserved_size;
    struct shared shared;
    unsigned opens, queued;
    bool syncs_memops;
};

struct place {
    char *bytes;
    struct region *region; /* NULL for pageable memory */
    bool on_device;
};

/* Fails for a range that is partly inside a region. */
bool locate(struct place *place, sh_cu_address address, size_t size);

/* streams.c */

/* The head of a block from malloc, which the stream frees. */
struct work {
    void (*run)(struct work *work);    /* without the lock */
    void (*retire)(struct work *work); /* with it; optional */
    struct work *next;
    uint64_t number, due;
};

struct stream *find_stream(sh_cu_stream handle);
sh_cu_context stream_context(const struct stream *stream);
void enqueue(struct stream *stream, struct work *work);
void synchronize(const struct stream *stream);
void drain_context(sh_cu_context context);

#endif
