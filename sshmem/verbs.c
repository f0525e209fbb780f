/* The verbs back end: a memfd, pinned and registered with an RDMA device. The key's id is the
 * remote key, its scope the address that the key is for, and the handle the struct ibv_mr. */
#include "config.h"

#include "base/machine.h"
#include "sshmem/backend.h"

#ifdef HAVE_VERBS

#include <errno.h>
#include <infiniband/verbs.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

/* The header wraps query_port in a macro, and declares the real one with an opaque type. */
static struct {
    __typeof__(ibv_get_device_list) *get_device_list;
    __typeof__(ibv_free_device_list) *free_device_list;
    __typeof__(ibv_open_device) *open_device;
    __typeof__(ibv_close_device) *close_device;
    __typeof__(ibv_query_device) *query_device;
    int (*query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *);
    __typeof__(ibv_alloc_pd) *alloc_pd;
    __typeof__(ibv_reg_mr) *reg_mr;
    __typeof__(ibv_dereg_mr) *dereg_mr;
} ibv;

#define SYMBOL(name)            \
    {                           \
        "ibv_" #name, &ibv.name \
    }
static const struct sh_symbol symbols[] = {
    SYMBOL(get_device_list), SYMBOL(free_device_list), SYMBOL(open_device),
    SYMBOL(close_device),    SYMBOL(query_device),     SYMBOL(query_port),
    SYMBOL(alloc_pd),        SYMBOL(reg_mr),           SYMBOL(dereg_mr),
};

/* Opened once and kept, since the library may be started again. */
static struct ibv_pd *domain;
static char chosen_port[IBV_SYSFS_NAME_MAX + 16];

const char *sh_shm_device(void)
{
    return domain ? chosen_port : NULL;
}

/* What the search has passed over, for the message. */
struct survey {
    char text[256];
};

static void note(struct survey *survey, const char *name, const char *state)
{
    size_t length = strlen(survey->text);
    snprintf(survey->text + length, sizeof survey->text - length, "%s%s (%s)", length ? ", " : "",
             name, state);
}

static bool is_wanted(const char *device, const char *port)
{
    const char *wanted = sh_settings.verbs_device;
    return !wanted || !*wanted || strcasecmp(wanted, device) == 0 || strcasecmp(wanted, port) == 0;
}

/* Leaves the name of the port in chosen_port. */
static bool find_port(struct ibv_context *context, struct survey *survey)
{
    struct ibv_device_attr device;
    if (ibv.query_device(context, &device) != 0)
        return false;
    for (int number = 1; number <= device.phys_port_cnt; number++) {
        struct ibv_port_attr port = {0};
        bool active =
            ibv.query_port(context, (uint8_t)number, &port) == 0 && port.state == IBV_PORT_ACTIVE;
        snprintf(chosen_port, sizeof chosen_port, "%s:%d", context->device->name, number);
        if (active && is_wanted(context->device->name, chosen_port))
            return true;
        note(survey, chosen_port, active ? "active" : "down");
    }
    return false;
}

static void try_device(struct ibv_device *device, struct survey *survey)
{
    struct ibv_context *context = ibv.open_device(device);
    if (!context) {
        note(survey, device->name, strerror(errno));
        return;
    }
    if (find_port(context, survey)) {
        domain = ibv.alloc_pd(context);
        if (domain)
            return;
        note(survey, chosen_port, strerror(errno));
    }
    ibv.close_device(context);
}

static bool fail_without_port(const struct survey *survey, struct sh_error *error)
{
    if (!*survey->text)
        return sh_fail(error, "no RDMA device was found; load its driver and install its provider "
                              "(Debian: ibverbs-providers), or choose another SYMHEAP_BACKEND");
    if (sh_settings.verbs_device)
        return sh_fail(error, "SYMHEAP_VERBS_DEVICE=%.80s is no active RDMA port; choose among %s",
                       sh_settings.verbs_device, survey->text);
    return sh_fail(error,
                   "no RDMA port is usable: %s; bring one up, or choose another "
                   "SYMHEAP_BACKEND",
                   survey->text);
}

static bool open_device(struct sh_error *error)
{
    if (domain)
        return true;
    if (!sh_load_library(SH_VERBS_LIBDIR, "libibverbs.so.1", symbols,
                         sizeof symbols / sizeof *symbols, error))
        return sh_fail(error, "%s; install rdma-core (Debian: libibverbs1)", error->text);
    struct survey survey = {""};
    int count = 0;
    struct ibv_device **devices = ibv.get_device_list(&count);
    if (devices) {
        for (int i = 0; i < count && !domain; i++)
            try_device(devices[i], &survey);
        ibv.free_device_list(devices);
    }
    if (!domain)
        return fail_without_port(&survey, error);
    sh_debug("verbs back end: using %s", chosen_port);
    return true;
}

static rlim_t locked_memory_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool fail_registration(size_t size, struct sh_error *error)
{
    if ((errno == ENOMEM || errno == EPERM) && locked_memory_limit() != RLIM_INFINITY)
        return sh_fail(
            error,
            "cannot pin %s more for %s: the locked-memory limit is %s; raise `ulimit -l` "
            "(memlock in /etc/security/limits.conf)",
            sh_size_text(size).text, chosen_port, sh_size_text(locked_memory_limit()).text);
    return sh_fail(error,
                   "cannot register %s with %s: %m; use a smaller heap, or another "
                   "SYMHEAP_BACKEND",
                   sh_size_text(size).text, chosen_port);
}

static bool create_region(struct sh_shm *shm, struct sh_error *error)
{
    if (shm->key.size > sh_machine_memory()) /* trying would only wake the out-of-memory killer */
        return sh_fail(error, "cannot pin %s in %s of memory; lower SHMEM_SYMMETRIC_SIZE",
                       sh_size_text(shm->key.size).text, sh_size_text(sh_machine_memory()).text);
    if (!sh_backend_mmap.create(shm, error))
        return false;
    /* Pinning commits every page anyway, and rules out making them huge later. Beyond the
     * limit it will probably be refused, which should cost nothing. */
    if (sh_settings.huge_pages != SH_HUGE_PAGES_OFF && shm->key.size <= locked_memory_limit())
        sh_shm_make_huge(shm, 0, shm->key.size);
    struct ibv_mr *region =
        ibv.reg_mr(domain, shm->base, shm->key.size,
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
    if (!region)
        return fail_registration(shm->key.size, error);
    shm->handle = region;
    shm->pinned = true;
    shm->key.id = region->rkey;
    shm->key.scope = (uintptr_t)shm->base;
    return true;
}

static void deregister(struct sh_shm *shm)
{
    if (shm->owned)
        ibv.dereg_mr(shm->handle);
}

const struct sh_backend sh_backend_verbs = {
    .name = "verbs",
    .prepare = open_device,
    .create = create_region,
    .attach = sh_attach_descriptor,
    .finish = deregister,
};

#else

const char *sh_shm_device(void)
{
    return NULL;
}

static bool fail_unbuilt(struct sh_error *error)
{
    return sh_fail(error, "Symheap was built without libibverbs; install its headers (Debian: "
                          "libibverbs-dev) and build again");
}

const struct sh_backend sh_backend_verbs = {
    .name = "verbs",
    .prepare = fail_unbuilt,
    .attach = sh_attach_descriptor,
};

#endif
