/* The exchange of parcels of any sizes. */
#include "tools/record/handles.h"
#include "tools/wrap/wrap.h"

/* SIZE_MAX on overflow, and 0 for arguments that the checker or libshmem is about to refuse. */
static size_t total_sent(shmem_team_t team, const size_t *sent_bytes)
{
    const struct sh_handle *group = sh_handles_team(team);
    if (!sent_bytes || !group || !atomic_load(&group->live) ||
        sh_tools.runtime->is_device_memory(sent_bytes))
        return 0;
    size_t total = 0;
    for (int i = 0; i < group->members.size; i++) {
        if (__builtin_add_overflow(total, sent_bytes[i], &total))
            return SIZE_MAX;
    }
    return total;
}

/* It lasts until this thread's next exchange. */
static const size_t *copy_of(shmem_team_t team, const size_t *sent_bytes)
{
    if (!sh_tools.profiling || !total_sent(team, sent_bytes))
        return NULL;
    struct sh_thread *thread = sh_thread_self();
    if (!thread->parcels)
        thread->parcels = sh_alloc((size_t)sh_tools.npes, sizeof *sent_bytes);
    return memcpy(thread->parcels, sent_bytes,
                  (size_t)sh_handles_team(team)->members.size * sizeof *sent_bytes);
}

/* clang-format off */
SH_WRAP(int, shmemx_alltoallvmem,
        (shmem_team_t team, void *dest, size_t dest_capacity, size_t *received_bytes,
         const void *source, const size_t *sent_bytes),
        (team, dest, dest_capacity, received_bytes, source, sent_bytes),
        SH_COLLECTIVE(ALLTOALLV, 1, alltoallv),
        .dest = dest, .source = source, .count = total_sent(team, sent_bytes),
        SH_DETAILS(.team = team, .bytes = dest_capacity, .sent_bytes = sent_bytes,
                   .received_bytes = received_bytes, .parcels = copy_of(team, sent_bytes)))
/* clang-format on */
