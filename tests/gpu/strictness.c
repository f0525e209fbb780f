/* What the stand-in driver refuses, delays and aborts on. The argument names a case. */
#include "expect.h"
#include "tests/gpu/driver.h"
#include "tests/gpu/stand_in/codes.h"
#include "tests/gpu/stand_in/counts.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#define OK(call) EXPECT_EQUAL(call, SH_CUDA_SUCCESS)
#define FAILS(call, error) EXPECT_EQUAL(call, SH_CUDA_ERROR_##error)

enum { SIZE = 4096, SHAREABLE = SH_CU_EVENT_INTERPROCESS | SH_CU_EVENT_DISABLE_TIMING };

static sh_cu_context context;
static sh_cu_stream stream;
static sh_cu_address memory;
static char host[SIZE];
static sem_t gate;

static sh_cu_address at(const void *pointer)
{
    return (uintptr_t)pointer;
}

static void start(void)
{
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent(context));
    OK(cuStreamCreate(&stream, SH_CU_STREAM_NON_BLOCKING));
    OK(cuMemAlloc(&memory, SIZE));
    sem_init(&gate, 0, 0);
}

static void pass_gate(void *unused)
{
    (void)unused;
    EXPECT_EQUAL(sem_wait(&gate), 0);
}

/* Stops a stream until the next sem_post, so that no test depends on timing. */
static void hold(sh_cu_stream which)
{
    OK(cuLaunchHostFunc(which, pass_gate, NULL));
}

static sh_cu_stream new_stream(unsigned flags)
{
    sh_cu_stream made;
    OK(cuStreamCreate(&made, flags));
    return made;
}

static sh_cu_event new_event(unsigned flags)
{
    sh_cu_event made;
    OK(cuEventCreate(&made, flags));
    return made;
}

static char byte_at(sh_cu_address address)
{
    char byte;
    OK(cuMemcpyAsync(at(&byte), address, 1, stream));
    OK(cuStreamSynchronize(stream));
    return byte;
}

static unsigned type_of(sh_cu_address address)
{
    unsigned attributes[] = {SH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                             SH_CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 99, managed = 99;
    OK(cuPointerGetAttributes(2, attributes, (void *[]){&type, &managed}, address));
    EXPECT_EQUAL(managed, 0);
    return type;
}

static void on_fault(int number, siginfo_t *information, void *unused)
{
    (void)number, (void)unused;
    _exit(at(information->si_addr) != memory);
}

static void faults(void)
{
    start();
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    (void)*(volatile char *)(uintptr_t)memory;
    EXPECT(!"a load that returns");
}

static void bounds(void)
{
    start();
    EXPECT(byte_at(memory) != 0 && byte_at(memory + SIZE - 1) != 0);
    FAILS(cuMemcpyAsync(memory + 1, at(host), SIZE, stream), INVALID_VALUE);
    FAILS(cuMemcpyAsync(at(host), memory + SIZE, 1, stream), INVALID_VALUE);
    FAILS(cuMemcpyAsync(at(host), memory - 1, 2, stream), INVALID_VALUE);
    FAILS(cuMemcpyAsync(memory, 0, 1, stream), INVALID_VALUE);
    FAILS(cuMemcpyDtoDAsync(memory, at(host), 1, stream), INVALID_VALUE);
    FAILS(cuMemcpyDtoDAsync(at(host), memory, 1, stream), INVALID_VALUE);
}

static void capacity(void)
{
    setenv("STAND_IN_MEMORY", "10000", 1);
    start();
    size_t available, total;
    sh_cu_address more;
    OK(cuMemGetInfo(&available, &total));
    EXPECT(total == 10000 && available == total - SIZE);
    FAILS(cuMemAlloc(&more, available + 1), OUT_OF_MEMORY);
    OK(cuMemFree(memory));
    OK(cuMemAlloc(&more, total));
}

static long long nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void inspect_thread(void *queued)
{
    EXPECT(nanoseconds() - *(long long *)queued >= 50000);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(sigismember(&blocked, SIGTERM) && sigismember(&blocked, SIGUSR1));
    FAILS(cuCtxSynchronize(), NOT_PERMITTED);
    host[0]++;
}

static void late(void)
{
    start();
    for (int round = 1; round <= 20; round++) {
        long long queued = nanoseconds();
        OK(cuLaunchHostFunc(stream, inspect_thread, &queued));
        OK(cuCtxSynchronize());
        EXPECT_EQUAL(host[0], round);
    }
}

static void pageable(void)
{
    start();
    hold(stream);
    OK(cuMemcpyAsync(memory, at(host), 1, stream));
    OK(cuMemcpyAsync(at(host + 1), memory, 1, stream));
    host[0] = 7;
    FAILS(cuStreamQuery(stream), NOT_READY);
    sem_post(&gate);
    OK(cuMemcpyAsync(at(host + 2), at(host + 1), 1, stream));
    EXPECT_EQUAL(host[2], 7);
    OK(cuStreamQuery(stream));
}

static void legacy(void)
{
    start();
    sh_cu_stream blocking = new_stream(0);
    for (int round = 0; round < 2; round++) {
        sh_cu_stream first = round ? NULL : blocking, second = round ? blocking : NULL;
        host[0] = (char)(round + 1);
        hold(first);
        OK(cuMemcpyAsync(memory, at(host), 1, first));
        OK(cuMemcpyAsync(at(host + 1), memory, 1, second));
        EXPECT(byte_at(memory) != host[0]);
        FAILS(cuStreamQuery(second), NOT_READY);
        sem_post(&gate);
        OK(cuStreamSynchronize(second));
        EXPECT_EQUAL(host[1], host[0]);
    }
}

static void store(void **pointers, void *argument)
{
    *(char *)pointers[0] = *(char *)argument;
}

static void kernel(void)
{
    start();
    char value = 5;
    sh_cu_stream doomed = new_stream(SH_CU_STREAM_NON_BLOCKING);
    hold(doomed);
    OK(stand_in_launch(doomed, store, &(sh_cu_address){memory + 9}, 1, &value, 1));
    FAILS(stand_in_launch(doomed, store, &(sh_cu_address){at(host)}, 1, &value, 1), INVALID_VALUE);
    value = 6;
    OK(cuStreamDestroy(doomed));
    sem_post(&gate);
    OK(cuCtxSynchronize());
    EXPECT_EQUAL(byte_at(memory + 9), 5);
}

static sh_cu_result copy_rows(struct sh_cu_side dest, struct sh_cu_side source, size_t height)
{
    return cuMemcpy2DAsync(&(struct sh_cu_rows){source, dest, 2, height}, stream);
}

static struct sh_cu_side on_device(sh_cu_address address, size_t pitch)
{
    return (struct sh_cu_side){
        .memory_type = SH_CU_MEMORYTYPE_DEVICE, .device = address, .pitch = pitch};
}

static struct sh_cu_side on_host(const void *pointer, size_t pitch)
{
    return (struct sh_cu_side){
        .memory_type = SH_CU_MEMORYTYPE_HOST, .host = pointer, .pitch = pitch};
}

static void rows(void)
{
    start();
    struct sh_cu_side text = on_host("ab.cd", 3), shifted = on_host(host, 4);
    shifted.x = shifted.y = 1;
    OK(copy_rows(on_device(memory, 512), text, 2));
    OK(copy_rows(on_device(memory + 8, 1024), on_device(memory, 512), 2));
    OK(copy_rows(shifted, on_device(memory + 8, 1024), 2));
    OK(cuStreamSynchronize(stream));
    EXPECT(memcmp(host, "\0\0\0\0\0ab\0\0cd", 12) == 0);

    FAILS(copy_rows(on_device(memory + 8, 256), on_device(memory, 512), 2), INVALID_VALUE);
    FAILS(copy_rows(on_device(memory + 8, 512), on_device(memory, 256), 2), INVALID_VALUE);
    FAILS(copy_rows(on_device(memory, 1), text, 2), INVALID_VALUE);
    FAILS(copy_rows(on_device(memory, SIZE - 1), text, 2), INVALID_VALUE);
    OK(copy_rows(on_device(memory, INT32_MAX), text, 1));
    FAILS(copy_rows(on_device(memory, (size_t)INT32_MAX + 1), text, 1), INVALID_VALUE);
    FAILS(copy_rows(on_device(at(host), 512), text, 2), INVALID_VALUE);
    FAILS(copy_rows(on_host((void *)(uintptr_t)memory, 512), text, 2), INVALID_VALUE);
}

static void *without_context(void *unused)
{
    sh_cu_context current;
    OK(cuCtxGetCurrent(&current));
    EXPECT(!current);
    FAILS(cuStreamSynchronize(stream), INVALID_CONTEXT);
    FAILS(cuCtxPopCurrent(&current), INVALID_CONTEXT);
    EXPECT_EQUAL(type_of(memory), SH_CU_MEMORYTYPE_DEVICE);
    return unused;
}

static void contexts(void)
{
    int device;
    FAILS(cuDeviceGet(&device, 0), NOT_INITIALIZED);
    start();
    FAILS(cuDeviceGet(&device, 2), INVALID_DEVICE);
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, without_context, NULL) && !pthread_join(thread, NULL));

    sh_cu_context other;
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxPushCurrent(other));
    OK(cuCtxGetDevice(&device));
    EXPECT_EQUAL(device, 1);
    FAILS(cuEventRecord(new_event(0), stream), INVALID_HANDLE);
    OK(cuCtxPopCurrent(&other));

    OK(cuDevicePrimaryCtxRetain(&other, 0));
    EXPECT(other == context);
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuCtxSynchronize());
    OK(cuDevicePrimaryCtxRelease(0));
    FAILS(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    FAILS(cuDevicePrimaryCtxRelease(0), INVALID_CONTEXT);
}

static void no_device(void)
{
    setenv("STAND_IN_DEVICES", "0", 1);
    FAILS(cuInit(0), NO_DEVICE);
    FAILS(cuCtxGetCurrent(&context), NOT_INITIALIZED);
}

static void after_the_driver(void)
{
    FAILS(cuMemFree(memory), DEINITIALIZED);
    FAILS(cuInit(0), DEINITIALIZED);
    _exit(EXIT_SUCCESS);
}

static void exiting(void)
{
    atexit(after_the_driver);
    start();
    exit(EXIT_FAILURE);
}

static void pointers(void)
{
    start();
    OK(cuMemHostRegister(host + 100, 100, 0));
    FAILS(cuMemHostRegister(host, 101, 0), HOST_MEMORY_ALREADY_REGISTERED);
    FAILS(cuMemHostRegister(host + 199, 9, 0), HOST_MEMORY_ALREADY_REGISTERED);
    FAILS(cuMemcpyAsync(memory, at(host + 150), 51, stream), INVALID_VALUE);
    EXPECT_EQUAL(type_of(at(host + 199)), SH_CU_MEMORYTYPE_HOST);
    EXPECT_EQUAL(type_of(at(host + 200)), 0);
    EXPECT_EQUAL(type_of(memory + SIZE - 1), SH_CU_MEMORYTYPE_DEVICE);
    EXPECT_EQUAL(type_of(memory + SIZE), 0);
    FAILS(cuMemHostUnregister(host + 101), HOST_MEMORY_NOT_REGISTERED);
    OK(cuMemHostUnregister(host + 100));
    EXPECT_EQUAL(type_of(at(host + 100)), 0);
}

static void expect_live(size_t each)
{
    struct stand_in_counts counts = stand_in_counts();
    EXPECT(counts.allocations == each && counts.streams == each && counts.events == each &&
           counts.registrations == each && counts.context_references == each);
}

static void counting(void)
{
    start();
    sh_cu_event event = new_event(0);
    OK(cuMemHostRegister(host, 100, 0));
    expect_live(1);
    OK(cuMemcpyAsync(memory, memory + 100, 1, stream));
    OK(cuMemcpyAsync(memory, at(host), 20, stream));
    OK(cuMemcpyAsync(at(host + 100), memory, 300, stream));
    OK(cuEventSynchronize(event));
    OK(cuStreamSynchronize(stream));
    OK(cuCtxSynchronize());
    struct stand_in_counts counts = stand_in_counts();
    EXPECT(counts.device_bytes == 1 && counts.pinned_bytes == 20 && counts.pageable_bytes == 300);
    EXPECT_EQUAL(counts.synchronizations, 3);
    OK(cuMemHostUnregister(host));
    OK(cuEventDestroy(event));
    OK(cuStreamDestroy(stream));
    OK(cuMemFree(memory));
    OK(cuDevicePrimaryCtxRelease(0));
    expect_live(0);
}

static void records(void)
{
    start();
    sh_cu_event event = new_event(0);
    sh_cu_stream first = new_stream(SH_CU_STREAM_NON_BLOCKING);
    sh_cu_stream waiter = new_stream(SH_CU_STREAM_NON_BLOCKING);
    hold(first);
    OK(cuStreamWaitEvent(stream, event, 0));
    OK(cuEventRecord(event, first));
    OK(cuStreamSynchronize(stream));

    /* A later record that finishes sooner does not end the wait. */
    OK(cuStreamWaitEvent(waiter, event, 0));
    OK(cuMemcpyAsync(memory, at(host), 1, waiter));
    OK(cuEventRecord(event, stream));
    OK(cuEventSynchronize(event));
    OK(cuEventDestroy(event));
    for (int look = 0; look < 20; look++)
        EXPECT(byte_at(memory) != 0);
    FAILS(cuStreamQuery(waiter), NOT_READY);
    sem_post(&gate);
    OK(cuStreamSynchronize(waiter));
    EXPECT_EQUAL(byte_at(memory), 0);
}

/* Cases of two processes. The child exports and the parent imports, unless `child_imports`. */

static struct {
    struct sh_cu_handle memory, event;
    sh_cu_address address;
} offer;
static sh_cu_event shared_event;
static int channel;
static pid_t child;

static void meet(void)
{
    char byte = 0;
    EXPECT(write(channel, &byte, 1) == 1 && read(channel, &byte, 1) == 1);
}

/* Returns whether this process is the exporter. */
static bool pair_up(bool child_imports)
{
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 && (child = fork()) >= 0);
    channel = ends[!child];
    close(ends[!!child]);
    start();
    if (!child == child_imports) {
        EXPECT_EQUAL(read(channel, &offer, sizeof offer), sizeof offer);
        return false;
    }
    shared_event = new_event(SHAREABLE);
    offer.address = memory;
    OK(cuIpcGetMemHandle(&offer.memory, memory));
    OK(cuIpcGetEventHandle(&offer.event, shared_event));
    EXPECT_EQUAL(write(channel, &offer, sizeof offer), sizeof offer);
    return true;
}

static void join_child(void)
{
    int status;
    if (child)
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static sh_cu_result open_memory(sh_cu_address *address)
{
    return cuIpcOpenMemHandle(address, offer.memory, SH_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
}

static void exporter(void)
{
    sh_cu_address mapped;
    sh_cu_event event;
    struct sh_cu_handle handle;
    FAILS(open_memory(&mapped), INVALID_CONTEXT);
    FAILS(cuIpcOpenEventHandle(&event, offer.event), INVALID_CONTEXT);
    FAILS(cuEventCreate(&event, SH_CU_EVENT_INTERPROCESS), INVALID_VALUE);
    FAILS(cuIpcGetEventHandle(&handle, new_event(SH_CU_EVENT_DISABLE_TIMING)), INVALID_HANDLE);
    FAILS(cuIpcGetMemHandle(&handle, memory + 1), INVALID_VALUE);
    meet();
    hold(stream);
    OK(cuMemcpyAsync(memory, at("x"), 1, stream));
    OK(cuEventRecord(shared_event, stream));
    meet();
    meet();
    sem_post(&gate);
    meet();
    OK(cuStreamSynchronize(stream));
    OK(cuEventDestroy(shared_event));
    OK(cuMemFree(memory));
}

static void importer(void)
{
    sh_cu_address mapped, again;
    OK(open_memory(&mapped));
    OK(open_memory(&again));
    EXPECT(again == mapped && mapped != offer.address && memory != offer.address);
    OK(cuIpcCloseMemHandle(again));
    EXPECT_EQUAL(stand_in_counts().mappings, 1);
    OK(cuIpcOpenEventHandle(&shared_event, offer.event));

    sh_cu_stream early = new_stream(SH_CU_STREAM_NON_BLOCKING);
    hold(early);
    OK(cuStreamWaitEvent(early, shared_event, 0));
    meet();
    meet();
    OK(cuStreamWaitEvent(stream, shared_event, 0));
    sem_post(&gate);
    OK(cuStreamSynchronize(early));
    FAILS(cuStreamQuery(stream), NOT_READY);
    meet();
    EXPECT_EQUAL(byte_at(mapped), 'x');
    OK(cuEventDestroy(shared_event));
    OK(cuIpcCloseMemHandle(mapped));
    EXPECT_EQUAL(stand_in_counts().mappings, 0);
    meet();
}

static void sharing(void)
{
    (pair_up(false) ? exporter : importer)();
    join_child();
}

static void no_ipc(void)
{
    setenv("STAND_IN_NO_IPC", "1", 1);
    if (!pair_up(false)) {
        FAILS(open_memory(&memory), PEER_ACCESS_UNSUPPORTED);
        FAILS(cuIpcOpenEventHandle(&shared_event, offer.event), PEER_ACCESS_UNSUPPORTED);
    }
    meet();
    join_child();
}

/* Cases that must abort. */

static void free_imported(void)
{
    if (pair_up(true)) {
        meet();
        cuMemFree(memory);
    } else {
        OK(open_memory(&memory));
        meet();
        EXPECT_EQUAL(read(channel, host, 1), 0);
    }
}

static void close_busy(void)
{
    bool exports = pair_up(false);
    if (!exports)
        OK(open_memory(&memory));
    meet();
    join_child();
    if (exports)
        return;
    hold(stream);
    OK(cuMemcpyAsync(memory, at(host), 1, stream));
    cuIpcCloseMemHandle(memory);
}

/* Returns in the importer, once the exporter has destroyed and freed what it offered. */
static void outlive_exports(void)
{
    if (pair_up(false)) {
        meet();
        OK(cuEventDestroy(shared_event));
        OK(cuMemFree(memory));
        _exit(EXIT_SUCCESS);
    }
    OK(cuIpcOpenEventHandle(&shared_event, offer.event));
    meet();
    join_child();
}

static void wait_for_orphan(void)
{
    outlive_exports();
    cuStreamWaitEvent(stream, shared_event, 0);
}

static void destroy_orphan(void)
{
    outlive_exports();
    cuEventDestroy(shared_event);
}

static void stale_handle(void)
{
    outlive_exports();
    open_memory(&memory);
}

static void blank_handle(void)
{
    start();
    open_memory(&memory);
}

static void free_busy(void)
{
    start();
    hold(stream);
    OK(cuMemcpyAsync(at(host), memory, 1, stream));
    cuMemFree(memory);
}

static void free_twice(void)
{
    start();
    OK(cuMemFree(memory));
    cuMemFree(memory);
}

static void stale_stream(void)
{
    start();
    OK(cuStreamDestroy(stream));
    cuStreamSynchronize(stream);
}

static void stale_event(void)
{
    start();
    sh_cu_event event = new_event(0);
    OK(cuEventDestroy(event));
    cuEventRecord(event, stream);
}

static void after_reset(void)
{
    start();
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    cuMemFree(memory);
}

/* clang-format off */
#define CASES(X) \
    X(faults) X(bounds) X(capacity) X(late) X(pageable) X(legacy) X(kernel) X(rows) X(contexts) \
    X(no_device) X(exiting) X(pointers) X(counting) X(records) X(sharing) X(no_ipc) \
    X(free_imported) X(close_busy) X(wait_for_orphan) X(destroy_orphan) X(stale_handle) \
    X(blank_handle) X(free_busy) X(free_twice) X(stale_stream) X(stale_event) X(after_reset)
/* clang-format on */

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
#define RUN_IF_NAMED(name)             \
    if (strcmp(argv[1], #name) == 0) { \
        name();                        \
        return EXIT_SUCCESS;           \
    }
    CASES(RUN_IF_NAMED)
    EXPECT(!"a known case");
}
