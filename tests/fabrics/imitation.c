/* The imitated fabrics, their offers, and the module's entry. */
#include "tests/fabrics/imitation.h"

#include "transports/modules/module.h"

#include <rdma/fi_errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct imitated fabrics[] = {
    {"efa", "efa", "efa-direct", "efa_", 4, FI_MR_LOCAL, .version = FI_VERSION(2, 1),
     .least_version = FI_VERSION(1, 18), .largest_send = 8928,
     .wait_needs_off = "FI_EFA_ENABLE_SHM_TRANSFER"},
    {"cxi", "cxi", "cxi", "cxi", 4, FI_MR_ENDPOINT, .version = FI_VERSION(1, 22),
     .broken_devices = 1, .wait = WAIT_IS_SILENT, .needs_variable = "FI_CXI_RX_MATCH_MODE",
     .needs_monitor = true},
    {"psm3", "psm3", "RoCE", "irdma", 1, .wait = WAIT_IS_SILENT},
    {"opx", "opx", "OPX-100", "hfi1_", 2, FI_MR_LOCAL | FI_MR_ENDPOINT, .listed_last = true,
     .wait = WAIT_IS_ABSENT, .needs_monitor = true},
    {"busy", "verbs;ofi_rxm", "IB", "mlx5_", 2, FI_MR_LOCAL, .is_busy = true},
    {"silent", "verbs;ofi_rxm", "IB", "mlx5_", 1, .wait = WAIT_IS_SILENT},

    {"psm3-on-sockets", "psm3", "TCP", "eth", 1, .has_no_adapter = true},
    {"large-job", "verbs;ofi_rxm", "IB", "mlx5_", 1, .npes = 2000},
    {"no-admission", "cxi", "cxi", "cxi", 2, .broken_devices = 3},
    {"failing", "efa", "efa-direct", "efa_", 1, .fails_writes = true},
};

const struct imitated *imitated;
struct fi_info *true_offer;
bool wait_is_ruled_out;

static atomic_int open_domains;
static struct fi_ops_fabric true_fabric_calls, fabric_calls;
static struct fi_ops true_domain_basics, domain_basics;

void imitation_require(bool holds, const char *rule)
{
    if (holds)
        return;
    fprintf(stderr, "imitated %s: broken rule: %s\n", imitated->name, rule);
    abort();
}

/* Objects */

static int close_domain(struct fid *domain)
{
    int result = true_domain_basics.close(domain);
    open_domains -= result == 0;
    return result;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *offer, struct fid_domain **domain,
                       void *context)
{
    unsigned long device =
        strtoul(offer->domain_attr->name + strlen(imitated->device_prefix), NULL, 10);
    if (imitated->broken_devices >> device & 1)
        return -FI_ENOSYS;
    /* Unlike the others, ofi_rxm reads this for each domain and endpoint. */
    imitation_require(!imitated->npes || getenv("FI_OFI_RXM_USE_SRX"),
                      "a large job needs a shared receive queue");
    int result = true_fabric_calls.domain(fabric, true_offer, domain, context);
    if (result)
        return result;
    if (!domain_basics.size) {
        domain_basics = true_domain_basics = *(*domain)->fid.ops;
        domain_basics.close = close_domain;
    }
    (*domain)->fid.ops = &domain_basics;
    open_domains++;
    imitate_domain(*domain);
    imitate_regions(*domain);
    return 0;
}

static int try_wait(struct fid_fabric *fabric, struct fid **objects, int count)
{
    if (imitated->is_busy && random() % 4 == 0)
        return -FI_EAGAIN;
    return true_fabric_calls.trywait(fabric, objects, count);
}

/* The linker gives these the module's calls. */

int __real_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context);
int __wrap_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context);
int __real_fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                      const struct fi_info *hints, struct fi_info **offers);
int __wrap_fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                      const struct fi_info *hints, struct fi_info **offers);
uint32_t __real_fi_version(void);
uint32_t __wrap_fi_version(void);

int __wrap_fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    if (strcmp(attributes->prov_name, imitated->provider) != 0)
        return __real_fi_fabric(attributes, fabric, context);
    int result = __real_fi_fabric(true_offer->fabric_attr, fabric, context);
    if (result)
        return result;
    if (!fabric_calls.size) {
        fabric_calls = true_fabric_calls = *(*fabric)->ops;
        fabric_calls.domain = open_domain;
        fabric_calls.trywait = try_wait;
    }
    (*fabric)->ops = &fabric_calls;
    return 0;
}

static void rename_to(char **name, const char *text)
{
    free(*name);
    *name = strdup(text);
}

static struct fi_info *disguise(int device)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", imitated->device_prefix, device);
    struct fi_info *offer = fi_dupinfo(true_offer);
    rename_to(&offer->fabric_attr->prov_name, imitated->provider);
    rename_to(&offer->fabric_attr->name, imitated->fabric);
    rename_to(&offer->domain_attr->name, name);
    offer->domain_attr->mr_mode |= imitated->mr_mode;
    offer->addr_format = FI_FORMAT_UNSPEC;
    return offer;
}

static bool is_true_offer(const struct fi_info *offer)
{
    return strcmp(offer->fabric_attr->prov_name, "tcp;ofi_rxm") == 0 &&
           strcmp(offer->domain_attr->name, "lo") == 0 && offer->addr_format == FI_SOCKADDR_IN;
}

int __wrap_fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                      const struct fi_info *hints, struct fi_info **offers)
{
    /* Providers read their settings in the first call. */
    const char *universe = getenv("FI_UNIVERSE_SIZE");
    imitation_require(!imitated->npes || (universe && strtol(universe, NULL, 10) >= imitated->npes),
                      "the completion queue must be sized for every peer");
    imitation_require(!imitated->needs_variable || getenv(imitated->needs_variable),
                      "matching must not be left to the hardware alone");
    imitation_require(version >= imitated->least_version, "an older interface makes it abort");
    imitation_require(!imitated->needs_monitor || !getenv("FI_MR_CACHE_MONITOR"),
                      "it needs a memory monitor");
    const char *value = imitated->wait_needs_off ? getenv(imitated->wait_needs_off) : "0";
    wait_is_ruled_out = !value || strcmp(value, "0") != 0;
    struct fi_info *real = NULL, *tcp;
    __real_fi_getinfo(version < __real_fi_version() ? version : __real_fi_version(), node, service,
                      flags, hints, &real);
    for (tcp = real; tcp && !is_true_offer(tcp);)
        tcp = tcp->next;
    imitation_require(tcp, "the shim needs tcp;ofi_rxm on loopback");
    fi_freeinfo(true_offer);
    true_offer = fi_dupinfo(tcp);
    true_offer->tx_attr->op_flags = 0;
    *offers = fi_dupinfo(tcp);
    fi_freeinfo(real);
    struct fi_info **link = imitated->listed_last ? &(*offers)->next : offers;
    for (int device = imitated->devices; device-- > 0;) {
        struct fi_info *offer = disguise(device);
        offer->next = *link;
        *link = offer;
    }
    return 0;
}

uint32_t __wrap_fi_version(void)
{
    return imitated->version ? imitated->version : __real_fi_version();
}

/* The module. */

extern const struct sh_transport imitation_inner_module; /* the real one, which the build renames */

static bool open_transport(const struct sh_transport_host *library,
                           struct sh_transport_traits *traits, struct sh_error *error)
{
    const char *name = getenv("IMITATE");
    for (size_t i = 0; name && i < sizeof fabrics / sizeof *fabrics; i++)
        if (strcmp(name, fabrics[i].name) == 0)
            imitated = &fabrics[i];
    if (!imitated) {
        snprintf(error->text, sizeof error->text, "IMITATE names no fabric");
        return false;
    }
    static struct sh_transport_host host;
    host = *library;
    host.adapter = imitated->has_no_adapter ? NULL : imitated->device_prefix;
    if (imitated->npes)
        host.npes = imitated->npes;
    bool opened = imitation_inner_module.open(&host, traits, error);
    traits->locks_memory &= getenv("IMITATE_LOCKING") != NULL; /* or only root could test */
    return opened;
}

static void close_transport(void)
{
    imitation_require(open_domains == 0, "every object has to be closed");
    imitation_inner_module.close();
}

__attribute__((visibility("default"))) struct sh_transport imitation __asm__("sh_transport_module");

__attribute__((constructor)) static void fill_in_module(void)
{
    imitation = imitation_inner_module;
    imitation.open = open_transport;
    imitation.close = close_transport;
}
