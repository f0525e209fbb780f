/* Where each PE runs, what it talks through, and whom it will test. */
#include "tools/network/network.h"

#include "runtime/job/tool_interface.h"
#include "transports/modules/adapters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct report {
    int pe, node; /* a node goes by its lowest PE */
    bool misses_adapter;
    char host[65], adapter[64], transport[224];
};

void *sh_network_allocate(size_t bytes)
{
    void *memory = shmem_calloc(1, bytes);
    if (!memory)
        symheap_tool_interface.die("oshinfo",
                                   "cannot allocate %zu bytes; unset SHMEM_SYMMETRIC_SIZE", bytes);
    return memory;
}

static struct report own_report(void)
{
    struct report own = {.pe = shmem_my_pe(),
                         .node = shmem_team_translate_pe(SHMEM_TEAM_SHARED, 0, SHMEM_TEAM_WORLD),
                         .transport = "shared memory alone"};
    gethostname(own.host, sizeof own.host - 1);
    const struct sh_transport_traits *traits = symheap_tool_interface.transport();
    if (!traits)
        return own;
    snprintf(own.transport, sizeof own.transport, "%s on %s%s", traits->name, traits->device,
             traits->one_sided ? ", one-sided" : "");
    const char *adapter = sh_adapter_find();
    own.misses_adapter = adapter && !traits->on_adapter;
    snprintf(own.adapter, sizeof own.adapter, "%s", adapter ? adapter : "");
    return own;
}

static bool are_alike(const struct report *a, const struct report *b)
{
    return strcmp(a->host, b->host) == 0 && strcmp(a->transport, b->transport) == 0;
}

static void print_transports(const struct report *reports, int npes)
{
    puts("Transports");
    for (int first = 0, last; first < npes; first = last + 1) {
        for (last = first; last + 1 < npes && are_alike(&reports[first], &reports[last + 1]);)
            last++;
        char label[32];
        if (last == first)
            snprintf(label, sizeof label, "PE %d", first);
        else
            snprintf(label, sizeof label, "PEs %d-%d", first, last);
        printf("  %-15s %s: %s\n", label, reports[first].host, reports[first].transport);
    }
    fflush(stdout);
}

static void warn_of_missed_adapters(const struct report *reports, int npes)
{
    const struct report *first = NULL;
    int count = 0;
    for (const struct report *report = reports; report < reports + npes; report++)
        if (report->misses_adapter && count++ == 0)
            first = report;
    if (first)
        fprintf(
            stderr,
            "oshinfo: warning: %d of %d PEs use TCP beside an RDMA device, such as PE %d beside "
            "%s on %s; run 'oshinfo --transports' there, and unset SYMHEAP_TRANSPORT, "
            "UCX_NET_DEVICES, UCX_TLS and FI_PROVIDER\n",
            count, npes, first->pe, first->adapter, first->host);
}

static int compare_nodes(const void *left, const void *right)
{
    const struct report *a = left, *b = right;
    return a->node != b->node ? a->node - b->node : a->pe - b->pe;
}

/* In the order of their nodes, each PE takes the one that is the largest node's size further on. */
static void hand_out_partners(struct report *reports, int npes, struct sh_pairing *pairing)
{
    qsort(reports, (size_t)npes, sizeof *reports, compare_nodes);
    int largest = 1, far = 0;
    for (int i = 1, size = 1; i < npes; i++) {
        size = reports[i].node == reports[i - 1].node ? size + 1 : 1;
        largest = size > largest ? size : largest;
        far = far || reports[i].node == 0 ? far : reports[i].pe;
    }
    for (int i = 0; i < npes; i++) {
        struct sh_pairing theirs = {reports[(i + largest) % npes].pe,
                                    reports[(i + npes - largest) % npes].pe, far};
        shmem_putmem(pairing, &theirs, sizeof theirs, reports[i].pe);
    }
}

struct sh_pairing sh_network_survey(void)
{
    static struct sh_pairing pairing;
    int npes = shmem_n_pes();
    struct report own = own_report(), *reports = sh_network_allocate((size_t)npes * sizeof own);
    shmem_putmem(&reports[own.pe], &own, sizeof own, 0);
    shmem_barrier_all();
    if (own.pe == 0) {
        print_transports(reports, npes);
        warn_of_missed_adapters(reports, npes);
        hand_out_partners(reports, npes, &pairing);
    }
    shmem_barrier_all();
    shmem_free(reports);
    return pairing;
}
