#include "runtime/job/tool_interface.h"

#include "base/settings.h"
#include "base/upcalls.h"
#include "runtime/coll/requests.h"
#include "runtime/coll/team.h"
#include "runtime/job/control.h"
#include "runtime/transfer.h"

static const char ROUTINE[] = "libshmem-tools";
static bool attached;

static void attach(struct sh_exit_hooks hooks)
{
    attached = true;
    sh_exit_hooks_set(hooks);
}

static struct sh_atomic on_word(enum sh_atomic_op op, uint64_t value)
{
    return (struct sh_atomic){.op = op, .width = sizeof value, .value = value};
}

static void put_signal(void *dest, const void *source, size_t bytes, uint64_t *signal,
                       uint64_t value, int pe)
{
    sh_put_signal(ROUTINE, &sh_runtime_context, dest, source, bytes, signal,
                  on_word(SH_ATOMIC_SET, value), pe, SH_NET_BLOCKING);
    if (!sh_mapped(sh_require_symmetric(ROUTINE, signal, sizeof *signal), sizeof *signal, pe))
        sh_net_push(sh_runtime_context.net, pe); /* as `pe` is waiting for it */
}

static void set(uint64_t *word, uint64_t value, int pe)
{
    sh_notify(ROUTINE, word, on_word(SH_ATOMIC_SET, value), pe);
}

static uint64_t fetch_add(uint64_t *word, uint64_t value, int pe)
{
    return sh_fetch(ROUTINE, &sh_runtime_context, word, on_word(SH_ATOMIC_ADD, value), pe);
}

static void get(void *dest, const void *source, size_t bytes, int pe)
{
    sh_get(ROUTINE, &sh_runtime_context, dest, source, bytes, pe, SH_NET_BLOCKING);
}

static uint64_t compare_swap(uint64_t *word, uint64_t compare, uint64_t value, int pe)
{
    struct sh_atomic swap = on_word(SH_ATOMIC_COMPARE_SWAP, value);
    swap.compare = compare;
    return sh_fetch(ROUTINE, &sh_runtime_context, word, swap, pe);
}

static void prepare_for_races(size_t (*more_bytes)(int npes))
{
    sh_control_enlarge_tool_area(more_bytes);
    sh_contexts_share_one_stream();
}

static void post_in_stream(void *dest, const void *source, size_t bytes, uint64_t *word,
                           uint64_t value, int pe)
{
    struct sh_place place = sh_require_symmetric(ROUTINE, word, sizeof *word);
    uint64_t *mapped = sh_mapped(place, sizeof *word, pe);
    if (mapped) {
        if (bytes)
            memcpy((char *)mapped + ((char *)dest - (char *)word), source, bytes);
        __atomic_store_n(mapped, value, __ATOMIC_RELEASE); /* behind the bytes */
        sh_cpu_order_stores();                             /* and before the operation */
        return;
    }
    sh_put_signal(ROUTINE, &sh_default_context, dest, source, bytes, word,
                  on_word(SH_ATOMIC_SET, value), pe, SH_NET_BLOCKING);
    if (sh_state.partly_mapped) /* the operation may not go by the network */
        sh_net_quiet(sh_default_context.net);
    else
        sh_net_fence(sh_default_context.net);
}

static void get_in_stream(void *dest, const void *source, size_t bytes, int pe)
{
    const uint64_t *mapped = sh_mapped(sh_require_symmetric(ROUTINE, source, bytes), bytes, pe);
    if (!mapped) {
        sh_get(ROUTINE, &sh_default_context, dest, source, bytes, pe, SH_NET_BLOCKING);
        return;
    }
    /* Not by sh_get, which would take this for the program's polling. Acquire, to see what was
     * posted ahead of a word. */
    for (size_t i = 0; i < bytes / sizeof *mapped; i++) {
        uint64_t word = __atomic_load_n(&mapped[i], __ATOMIC_ACQUIRE);
        memcpy((char *)dest + i * sizeof word, &word, sizeof word);
    }
}

static void quiet_stream(void)
{
    if (sh_default_context.net)
        sh_net_quiet(sh_default_context.net);
}

static const struct sh_transport_traits *transport(void)
{
    return sh_state.networked ? sh_net_traits() : NULL;
}

const struct sh_tool_interface symheap_tool_interface = {
    .version = SH_TOOL_INTERFACE_VERSION,
    .state = &sh_state,
    .space = &sh_space,
    .attach = attach,
    .set_site_finder = sh_diag_set_site_finder,
    .prepare_for_races = prepare_for_races,
    .area = sh_control_tool_area,
    .put_signal = put_signal,
    .set = set,
    .fetch_add = fetch_add,
    .compare_swap = compare_swap,
    .get = get,
    .pause = sh_wait_pause,
    .start_step = sh_start_step,
    .is_in_iteration = sh_in_iteration,
    .hold_iterations = sh_iterations_hold,
    .release_iterations = sh_iterations_release,
    .post_in_stream = post_in_stream,
    .get_in_stream = get_in_stream,
    .quiet_stream = quiet_stream,
    .transport = transport,
    .locate = sh_locate,
    .is_in_device_heap = sh_is_in_device_heap,
    .is_device_memory = sh_is_device_memory,
    .refuse_device = sh_refuse_device,
    .is_constant = sh_image_holds_constant,
    .team_members = sh_team_members,
    .die = sh_die,
    .die_with_lines = sh_die_with_lines,
};

bool sh_tool_interface_is_attached(void)
{
    return attached;
}

void sh_tool_interface_warn_if_unused(void)
{
    const char *setting = sh_settings.check_races        ? "SYMHEAP_CHECK_RACES"
                          : sh_settings.check            ? "SYMHEAP_CHECK"
                          : sh_settings.hang_timeout > 0 ? "SYMHEAP_HANG_TIMEOUT"
                          : sh_settings.profile          ? "SYMHEAP_PROFILE"
                                                         : NULL;
    if (setting && !attached)
        sh_warn(
            NULL,
            "%s has no effect, because the tools see no calls; start the job with oshrun, or put "
            "lib/symheap/libshmem-%s.so in LD_PRELOAD",
            setting, sh_settings.check_races ? "races" : "tools");
}
