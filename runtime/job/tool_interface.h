/* What the tools need of the runtime beyond the public routines. It is private: both must
 * come from one build. PE numbers are world numbers; any thread may call. */
#ifndef SH_RUNTIME_JOB_TOOL_INTERFACE_H
#define SH_RUNTIME_JOB_TOOL_INTERFACE_H

#include "base/diag.h"
#include "base/upcalls.h"
#include "base/wait.h"
#include "memheap/space.h"
#include "runtime/job/exit_hooks.h"
#include "runtime/pe_set.h"
#include "runtime/state.h"
#include "transports/modules/module.h"

#include <shmem.h>

#define SH_TOOL_INTERFACE_SYMBOL "symheap_tool_interface"
#define SH_TOOL_INTERFACE_VERSION 7

struct sh_tool_interface {
    int version;
    const struct sh_state *state;
    const struct sh_space *space;

    /* Call these before init. */
    void (*attach)(struct sh_exit_hooks hooks);
    void (*set_site_finder)(sh_site_finder *find);
    /* For the race detector: a larger area, and one ordered stream for all contexts. */
    void (*prepare_for_races)(size_t (*more_bytes)(int npes));

    /* Symmetric memory apart from the heap, zeroed by each init that starts the library. */
    void *(*area)(size_t *bytes);

    /* These use the runtime's context, so they complete nothing of the program's. */
    void (*put_signal)(void *dest, const void *source, size_t bytes, uint64_t *signal,
                       uint64_t value, int pe);
    void (*set)(uint64_t *word, uint64_t value, int pe);
    uint64_t (*fetch_add)(uint64_t *word, uint64_t value, int pe);
    uint64_t (*compare_swap)(uint64_t *word, uint64_t compare, uint64_t value, int pe);
    void (*get)(void *dest, const void *source, size_t bytes, int pe);
    void (*pause)(struct sh_wait *wait);
    bool (*is_in_iteration)(void);
    void *(*hold_iterations)(void);
    void (*release_iterations)(void *held);

    /* These travel among the program's operations, after prepare_for_races. The first stores the
     * bytes, if any, and then the word, before any later operation on `pe` takes effect. */
    void (*post_in_stream)(void *dest, const void *source, size_t bytes, uint64_t *word,
                           uint64_t value, int pe);
    void (*get_in_stream)(void *dest, const void *source, size_t bytes,
                          int pe); /* of whole words */
    void (*quiet_stream)(void);

    /* See sh_start_step in runtime/coll/requests.h. */
    void (*start_step)(const char *routine, shmem_team_t team, void *value, size_t bytes,
                       void (*kernel)(void *out, const void *left, const void *right, size_t bytes),
                       void (*conclude)(void *value));

    /* NULL if the job has no network. */
    const struct sh_transport_traits *(*transport)(void);

    bool (*locate)(const void *address, size_t bytes, struct sh_place *place);
    bool (*is_in_device_heap)(const void *address);
    bool (*is_device_memory)(const void *address);
    void (*refuse_device)(const char *routine, const char *name, const void *address);
    bool (*is_constant)(const void *address, size_t bytes);
    const struct sh_pe_set *(*team_members)(const char *routine, shmem_team_t team);
    void (*die)(const char *routine, const char *format, ...) SH_PRINTF(2);
    void (*die_with_lines)(const char *lines, const char *format, ...) SH_PRINTF(2);
};

extern __attribute__((visibility("default"))) const struct sh_tool_interface symheap_tool_interface;

bool sh_tool_interface_is_attached(void);

/* For init: warns if a setting asks for a tool but the tools were not preloaded. */
void sh_tool_interface_warn_if_unused(void);

#endif
