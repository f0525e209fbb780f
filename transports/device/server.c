#include "transports/device/server.h"

#include "base/sleepers.h"
#include "base/thread.h"
#include "base/wait.h"
#include "transports/device/copy.h"
#include "transports/device/state.h"

#define ROUTINE "serving device memory to another PE"

enum { BYTES_WITH_REQUEST = 256 };

/* A request whose copy by the GPU has started. */
struct service {
    int pe;
    struct sh_slot *theirs; /* a symmetric address; NULL if there is no request */
    size_t index;           /* of this thread's slot */
};

static pthread_t thread;
static bool is_running;
static atomic_bool stopping;

static void start(struct service service)
{
    struct sh_slot *slot = &sh_device.area->slots.server[service.index];
    const struct sh_slot_request *request = &slot->request;
    sh_area_get((char *)slot + offsetof(struct sh_slot, request), &service.theirs->request,
                sizeof *request + BYTES_WITH_REQUEST, service.pe);
    size_t bytes = request->block * request->blocks;
    if (request->is_put && bytes > BYTES_WITH_REQUEST)
        sh_area_get(slot->data, service.theirs->data, bytes, service.pe);

    char *memory = sh_device_mapped(request->place, sh_device.job->me);
    if (!memory)
        sh_die(ROUTINE, "PE %d uses a block that has been freed; free it later", service.pe);
    ptrdiff_t packed = (ptrdiff_t)request->block, stride = (ptrdiff_t)request->stride;
    struct sh_device_copy copy = {
        slot->data, memory, {packed, stride, request->block, request->blocks}, false};
    if (request->is_put)
        copy = (struct sh_device_copy){
            memory, slot->data, {stride, packed, request->block, request->blocks}, false};
    sh_device_copy_on(ROUTINE, copy, sh_device.server.stream);
    SH_CUDA_OR_DIE(ROUTINE, cuEventRecord, sh_device.server.copied[service.index],
                   sh_device.server.stream);
}

static void finish(struct service service)
{
    if (!service.theirs)
        return;
    const struct sh_slot *slot = &sh_device.area->slots.server[service.index];
    SH_CUDA_OR_DIE(ROUTINE, cuEventSynchronize, sh_device.server.copied[service.index]);
    size_t bytes = slot->request.is_put ? 0 : slot->request.block * slot->request.blocks;
    sh_area_put_signal(service.theirs->data, slot->data, bytes, &service.theirs->is_served,
                       (struct sh_atomic){SH_ATOMIC_SET, sizeof(uint64_t), 1, 0}, service.pe);
}

/* Each request starts before the one before it finishes, so the GPU copies while the network does.
 */
static void serve_posted(void)
{
    struct service earlier = {0};
    for (size_t word = 0; word < sh_posted_words(sh_device.job->npes); word++) {
        uint64_t *posted = &sh_device.area->posted[word];
        if (!__atomic_load_n(posted, __ATOMIC_RELAXED))
            continue;
        /* Acquires the slots of a neighbour. */
        uint64_t bits = __atomic_exchange_n(posted, 0, __ATOMIC_ACQUIRE);
        sh_cpu_note_order_through_peers();
        for (; bits; bits &= bits - 1) {
            size_t bit = word * 64 + (size_t)__builtin_ctzll(bits);
            struct service service = {(int)(bit / SH_SLOTS),
                                      &sh_device.area->slots.own[bit % SH_SLOTS],
                                      (earlier.index + 1) % SH_SERVER_SLOTS};
            start(service);
            finish(earlier);
            earlier = service;
        }
    }
    finish(earlier);
}

static void *serve(void *unused)
{
    /* Or a request would spoil a graph that the program is capturing. */
    (void)SH_CUDA(cuThreadExchangeStreamCaptureMode,
                  &(unsigned){SH_CU_STREAM_CAPTURE_MODE_RELAXED});
    for (uint64_t rings = 0, now;; rings = now) {
        struct sh_wait wait = sh_wait_for(ROUTINE, SH_WAIT_UNWATCHED);
        /* Acquires the bits that were set before each ring. */
        while ((now = __atomic_load_n(&sh_device.area->doorbell, __ATOMIC_ACQUIRE)) == rings) {
            if (atomic_load(&stopping))
                return unused;
            sh_wait_pause_in_background(&wait);
        }
        serve_posted();
    }
}

void sh_device_server_start(void)
{
    if (is_running)
        return;
    atomic_store(&stopping, false);
    thread = sh_thread_start("symheap-device", serve, NULL);
    is_running = true;
}

void sh_device_server_stop(void)
{
    if (!is_running)
        return;
    atomic_store(&stopping, true);
    sh_wake(sh_device.job->me);
    pthread_join(thread, NULL);
    is_running = false;
}
