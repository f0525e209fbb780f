#include "transports/device/state.h"

#include "base/sleepers.h"

struct sh_device sh_device;

void sh_area_get(void *dest, const void *source, size_t bytes, int pe)
{
    struct sh_place place = sh_place_in_control(source);
    const void *mapped = sh_mapped(place, bytes, pe);
    if (mapped)
        memcpy(dest, mapped, bytes);
    else
        sh_net_get(sh_device.net, pe, dest, place, bytes, SH_NET_BLOCKING);
}

void sh_area_put_signal(void *dest, const void *source, size_t bytes, uint64_t *signal,
                        struct sh_atomic update, int pe)
{
    struct sh_place flag = sh_place_in_control(signal);
    struct sh_place data = bytes ? sh_place_in_control(dest) : flag;
    void *mapped_flag = sh_mapped(flag, sizeof *signal, pe);
    sh_cpu_note_order_through_peers();
    if (!mapped_flag) {
        sh_net_put_signal(sh_device.net, pe, data, source, bytes, flag, update, SH_NET_BLOCKING);
        sh_net_push(sh_device.net, pe);
        return;
    }
    if (bytes)
        memcpy(sh_mapped(data, bytes, pe), source, bytes);
    sh_local_atomic(mapped_flag, update); /* releases the copy */
    sh_wake(pe);
}
