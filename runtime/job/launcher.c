#include "runtime/job/launcher.h"

#include "base/diag.h"
#include "runtime/job/foreign_launcher.h"
#include "runtime/job/identity.h"
#include "runtime/job/protocol.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEY_SIZE = 40 }; /* PMI's keys have 64 bytes, and need some for the PE's number */

static const struct sh_protocol *protocol; /* NULL without a launcher */
static atomic_bool connected;
static struct sh_job as_launched = {.npes = 1, .host_pes = (const int[]){0}, .host_size = 1};
static unsigned epoch; /* a name published twice would read back its old value */

/* What the only PE of a job has published. */
static struct own_name {
    struct own_name *next;
    char key[KEY_SIZE];
    size_t size;
    char bytes[];
} * own_names;

static void make_key(char key[KEY_SIZE], const char *name)
{
    snprintf(key, KEY_SIZE, "symheap.%u.%s", epoch, name);
}

static void keep_own(const char key[KEY_SIZE], const void *bytes, size_t size)
{
    struct own_name *entry = sh_alloc(1, sizeof *entry + size);
    *entry = (struct own_name){.next = own_names, .size = size};
    memcpy(entry->key, key, KEY_SIZE);
    memcpy(entry->bytes, bytes, size);
    own_names = entry;
}

static void *find_own(const char *key, size_t *size)
{
    for (const struct own_name *entry = own_names; entry; entry = entry->next) {
        if (strcmp(entry->key, key) == 0) {
            *size = entry->size;
            return memcpy(sh_alloc(entry->size, 1), entry->bytes, entry->size);
        }
    }
    return NULL;
}

static void forget_own(void)
{
    while (own_names) {
        struct own_name *next = own_names->next;
        free(own_names);
        own_names = next;
    }
}

static void publish(const char *name, const void *bytes, size_t size)
{
    char key[KEY_SIZE];
    make_key(key, name);
    if (as_launched.npes == 1)
        keep_own(key, bytes, size);
    else
        protocol->put(key, bytes, size);
}

static void *lookup(int pe, const char *name, size_t *size)
{
    char key[KEY_SIZE];
    make_key(key, name);
    void *copy = as_launched.npes == 1 ? find_own(key, size) : protocol->get(pe, key, size);
    if (!copy)
        sh_die(NULL, "PE %d has not published %s; give every PE the same program and settings", pe,
               key);
    return copy;
}

static void exchange_alone(void) {}

static const struct sh_protocol *choose_protocol(const char *routine)
{
    enum sh_identity identity = sh_identity_claim();
    if (identity == SH_IDENTITY_PMIX)
        return &sh_pmix_protocol;
    if (identity == SH_IDENTITY_PMI)
        return &sh_pmi_protocol;
    sh_diag_set_pe(0);
    if (identity == SH_IDENTITY_UNKNOWN)
        sh_foreign_launcher_refuse(routine);
    return NULL;
}

static void connect_once(const char *routine)
{
    struct sh_job *job = &as_launched;
    protocol = choose_protocol(routine);
    if (protocol) {
        atomic_store(&connected, true); /* first, so that a failure in there ends the job */
        protocol->connect(routine, job);
    }
    if (job->npes == 1)
        job->exchange = job->exchange_on_host = exchange_alone;
    while (job->host_rank < job->host_size - 1 && job->host_pes[job->host_rank] != job->me)
        job->host_rank++;
    job->publish = publish;
    job->lookup = lookup;
}

static void note_idle(bool idle)
{
    if (atomic_load(&connected) && protocol->note_idle)
        protocol->note_idle(idle);
}

void sh_launcher_connect(const char *routine, struct sh_job *job)
{
    if (epoch++ == 0)
        connect_once(routine);
    else if (as_launched.npes > 1 && !atomic_load(&connected))
        sh_die(routine, "this PE has left its launcher, as its main thread has ended; call it "
                        "before that");
    else
        note_idle(false);
    forget_own();
    *job = as_launched;
}

bool sh_launcher_may_overlook_deaths(void)
{
    return protocol && protocol->may_overlook_deaths;
}

void sh_launcher_note_idle(void)
{
    note_idle(true);
}

void sh_launcher_note_global_exit(void)
{
    if (protocol && protocol->note_global_exit)
        protocol->note_global_exit();
}

void sh_launcher_exit_barrier(void)
{
    if (as_launched.npes > 1 && atomic_load(&connected))
        protocol->exit_barrier();
}

void sh_launcher_disconnect(void)
{
    /* A second thread must not exit while the first is still saying goodbye. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (atomic_exchange(&connected, false))
        protocol->disconnect();
    pthread_mutex_unlock(&mutex);
}

static void *exit_soon(void *status)
{
    sleep(1);
    _exit((int)(intptr_t)status);
}

void sh_launcher_abort(int status)
{
    if (!atomic_exchange(&connected, false))
        return;
    /* An abort waits for the launcher, which may be failing too. */
    pthread_t thread; /* not by sh_thread_start, which would die again when memory is short */
    if (pthread_create(&thread, NULL, exit_soon, (void *)(intptr_t)status) == 0) {
        pthread_setname_np(thread, "symheap-abort");
        pthread_detach(thread);
    }
    protocol->abort(status);
}
