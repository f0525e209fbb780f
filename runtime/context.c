#include "runtime/context.h"

#include "runtime/inline_map.h"
#include "runtime/transfer.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct sh_context sh_default_context;
struct sh_context sh_runtime_context;
struct sh_context sh_invalid_context;
_Thread_local bool sh_fence_is_owed __attribute__((tls_model("initial-exec")));

/* The program's contexts form a list that starts at the default one. */
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
/* The same contexts by address, to vet a handle without reading what may have been freed. */
static void *live_contexts;
static atomic_int batch_sessions;
static bool share_one_stream, expects_device_copies;

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void sh_contexts_start(void)
{
    struct sh_pe_set world = {.start = 0, .stride = 1, .size = sh_state.job.npes};
    expects_device_copies = false;
    sh_default_context = (struct sh_context){.members = world, .team = SHMEM_TEAM_WORLD};
    sh_runtime_context = (struct sh_context){.members = world, .team = SHMEM_TEAM_WORLD};
}

void sh_contexts_share_one_stream(void)
{
    share_one_stream = true;
}

void sh_contexts_join_network(void)
{
    sh_default_context.net = sh_net_context_create(false);
    sh_runtime_context.net = sh_net_context_create(false);
    sh_net_context_wake_targets(sh_runtime_context.net);
}

void sh_contexts_expect_device_copies(void)
{
    pthread_mutex_lock(&list_mutex);
    expects_device_copies = true;
    sh_inline_map_note_pending(true);
    pthread_mutex_unlock(&list_mutex);
}

struct sh_context *sh_context_create(shmem_team_t team, const struct sh_pe_set *members,
                                     long options)
{
    struct sh_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->members = *members;
    context->team = team;
    pthread_mutex_lock(&list_mutex);
    if (!tsearch(context, &live_contexts, compare_addresses)) {
        pthread_mutex_unlock(&list_mutex);
        free(context);
        return NULL;
    }
    context->previous = &sh_default_context;
    context->next = sh_default_context.next;
    if (context->next)
        context->next->previous = context;
    sh_default_context.next = context;
    pthread_mutex_unlock(&list_mutex);
    if (share_one_stream)
        context->net = sh_default_context.net;
    else if (sh_state.networked)
        context->net = sh_net_context_create(options & SHMEM_CTX_PRIVATE);
    return context;
}

/* The caller holds the list's mutex. */
static void unlink_context(struct sh_context *context)
{
    tdelete(context, &live_contexts, compare_addresses);
    context->previous->next = context->next;
    if (context->next)
        context->next->previous = context->previous;
}

static void release_resources(struct sh_context *context)
{
    sh_context_stop_session(context);
    sh_quiet(context);
    if (context->net && (context == &sh_default_context || context->net != sh_default_context.net))
        sh_net_context_destroy(context->net);
    free(context->queue);
    *context = (struct sh_context){0};
}

void sh_context_destroy(const char *routine, struct sh_context *context)
{
    if (context == &sh_default_context)
        sh_die(routine, "SHMEM_CTX_DEFAULT cannot be destroyed; pass a context that you created");
    pthread_mutex_lock(&list_mutex);
    bool is_live = tfind(context, &live_contexts, compare_addresses);
    if (is_live)
        unlink_context(context);
    pthread_mutex_unlock(&list_mutex);
    if (!is_live)
        sh_die(routine, "%p is not a live context; destroy each context once, before its team",
               (void *)context);
    release_resources(context);
    free(context);
}

/* SHMEM_TEAM_INVALID stands for every team. */
void sh_contexts_destroy_of_team(shmem_team_t team)
{
    struct sh_context *doomed = NULL, *next;
    pthread_mutex_lock(&list_mutex);
    for (struct sh_context *context = sh_default_context.next; context; context = next) {
        next = context->next;
        if (team == SHMEM_TEAM_INVALID || context->team == team) {
            unlink_context(context);
            context->next = doomed;
            doomed = context;
        }
    }
    pthread_mutex_unlock(&list_mutex);
    for (; doomed; doomed = next) { /* outside the mutex, since a quiet may take long */
        next = doomed->next;
        release_resources(doomed);
        free(doomed);
    }
}

/* Only while leaving the job, when no other thread changes the list. */
void sh_contexts_quiet_all(void)
{
    for (struct sh_context *context = &sh_default_context; context; context = context->next)
        sh_quiet(context);
    sh_quiet(&sh_runtime_context);
}

void sh_contexts_stop(void)
{
    sh_contexts_destroy_of_team(SHMEM_TEAM_INVALID);
    release_resources(&sh_default_context);
    release_resources(&sh_runtime_context);
}

void sh_context_start_session(struct sh_context *context, long options, size_t total_ops)
{
    pthread_mutex_lock(&list_mutex);
    context->session_options |= options;
    bool batch = context->session_options & SHMEM_CTX_SESSION_BATCH;
    if (batch && !atomic_load(&context->delayed)) {
        if (!context->queue)
            context->queue = sh_update_queue_create();
        if (context == &sh_default_context)
            sh_inline_map_note_pending(true);
        sh_update_queue_set_open(context->queue, true);
        atomic_store(&context->delayed, context->queue);
        atomic_fetch_add(&batch_sessions, 1);
    }
    pthread_mutex_unlock(&list_mutex);
    if (batch && context->net)
        sh_net_context_session(context->net, true, total_ops);
}

void sh_context_stop_session(struct sh_context *context)
{
    pthread_mutex_lock(&list_mutex);
    context->session_options = 0;
    struct sh_update_queue *queue = atomic_load(&context->delayed);
    if (queue) {
        /* Closed before it is hidden, or another thread's update could be left in it unseen. */
        sh_update_queue_set_open(queue, false);
        atomic_store(&context->delayed, NULL);
        atomic_fetch_sub(&batch_sessions, 1);
        if (context == &sh_default_context)
            sh_inline_map_note_pending(expects_device_copies);
    }
    pthread_mutex_unlock(&list_mutex);
    if (queue && context->net)
        sh_net_context_session(context->net, false, SIZE_MAX);
}

void sh_contexts_release_updates(void)
{
    if (SH_LIKELY(atomic_load_explicit(&batch_sessions, memory_order_relaxed) == 0))
        return;
    pthread_mutex_lock(&list_mutex);
    for (struct sh_context *context = &sh_default_context; context; context = context->next)
        sh_release_updates(context);
    pthread_mutex_unlock(&list_mutex);
}
