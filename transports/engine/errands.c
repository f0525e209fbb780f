#include "transports/engine/errands.h"

#include "base/settings.h"
#include "transports/engine/errand.h"
#include "transports/engine/lone.h"
#include "transports/engine/progress.h"
#include "transports/engine/records.h"
#include "transports/engine/state.h"

/* Whether one record carries it, and waits for company. */
static bool is_small(const struct sh_errand *errand)
{
    return sh_settings.batch &&
           (errand->kind != SH_ERRAND_GET ||
            errand->bytes < sh_min(sh_network.traits.read_from, sh_network.largest_data));
}

static struct sh_atomic atomic_of(const struct sh_errand *errand)
{
    return (struct sh_atomic){errand->op, errand->width, errand->value, errand->compare};
}

static void add_record(struct sh_errand *errand)
{
    struct sh_path path = sh_net_context_path(errand->context, errand->pe);
    struct sh_place place = {errand->segment, errand->offset};
    sh_lone_settle(errand->context, errand->pe, path);
    path.channel->in_session = true; /* no acknowledgement sends a part of the round */
    if (errand->kind == SH_ERRAND_GET)
        sh_add_get(errand->context, path, errand->dest, place, errand->bytes);
    else if (errand->kind == SH_ERRAND_GET_SCALAR)
        sh_add_get(errand->context, path, &errand->value, place, errand->width);
    else
        sh_add_fetch(errand->context, path, &errand->value, place, atomic_of(errand));
}

static void start_alone(struct sh_errand *errand)
{
    struct sh_place place = {errand->segment, errand->offset};
    if (errand->kind == SH_ERRAND_GET)
        sh_net_get(errand->context, errand->pe, errand->dest, place, errand->bytes,
                   SH_NET_NONBLOCKING);
    else if (errand->kind == SH_ERRAND_GET_SCALAR)
        sh_net_get(errand->context, errand->pe, &errand->value, place, errand->width,
                   SH_NET_NONBLOCKING);
    else
        sh_net_atomic(errand->context, errand->pe, place, atomic_of(errand), &errand->value,
                      SH_NET_NONBLOCKING);
}

/* Holds one port's lock, or none, for as long as errands stay with it. */
static struct sh_port *change_port(struct sh_port *held, struct sh_port *wanted)
{
    if (held) {
        held->operations_under_way--;
        sh_progress_mark_active(held);
        sh_port_unlock(held);
    }
    if (wanted) {
        sh_port_lock(wanted);
        wanted->operations_under_way++;
    }
    return wanted;
}

/* Returns the context of all the errands, or NULL if they have several. */
static struct sh_net_context *start_all(struct sh_iteration_list suspended)
{
    struct sh_net_context *last = NULL;
    struct sh_port *port = NULL;
    size_t changes = 0;
    for (size_t i = 0; i < suspended.count; i++) {
        if (suspended.items[i]->suspension != SH_ON_ERRAND)
            continue;
        struct sh_errand *errand = sh_errand_of(suspended.items[i]);
        changes += errand->context != last;
        last = errand->context;
        if (errand->kind == SH_ERRAND_QUIET)
            continue;
        if (SH_UNLIKELY(!is_small(errand))) {
            port = change_port(port, NULL);
            start_alone(errand);
            continue;
        }
        if (SH_UNLIKELY(last->port != port))
            port = change_port(port, last->port);
        port->traffic.operations++;
        add_record(errand);
    }
    change_port(port, NULL);
    return changes == 1 ? last : NULL;
}

void sh_errands_run(struct sh_iteration_list suspended)
{
    struct sh_net_context *only = start_all(suspended);
    if (only) {
        sh_net_quiet(only);
        return;
    }
    for (size_t i = 0; i < suspended.count; i++) {
        if (suspended.items[i]->suspension == SH_ON_ERRAND)
            sh_net_quiet(sh_errand_of(suspended.items[i])->context);
    }
}
