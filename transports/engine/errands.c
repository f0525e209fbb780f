#include "transports/engine/errands.h"

#include "transports/engine/errand.h"

void sh_errands_run(struct sh_iteration_list suspended)
{
    for (size_t i = 0; i < suspended.count; i++) {
        if (suspended.items[i]->suspension != SH_ON_ERRAND)
            continue;
        struct sh_errand *errand = sh_errand_of(suspended.items[i]);
        struct sh_place place = {errand->segment, errand->offset};
        if (errand->kind == SH_ERRAND_GET)
            sh_net_get(errand->context, errand->pe, errand->dest, place, errand->bytes,
                       SH_NET_NONBLOCKING);
        else if (errand->kind == SH_ERRAND_GET_SCALAR)
            sh_net_get(errand->context, errand->pe, &errand->value, place, errand->width,
                       SH_NET_NONBLOCKING);
        else if (errand->kind == SH_ERRAND_FETCH)
            sh_net_atomic(
                errand->context, errand->pe, place,
                (struct sh_atomic){errand->op, errand->width, errand->value, errand->compare},
                &errand->value, SH_NET_NONBLOCKING);
    }
    for (size_t i = 0; i < suspended.count; i++) {
        if (suspended.items[i]->suspension == SH_ON_ERRAND)
            sh_net_quiet(sh_errand_of(suspended.items[i])->context);
    }
}
