/* Kernels in which two threads of every PE work on the next PE at once, each on words of its own.
 * An operation's time is that of one call by each thread. */
#include "kernels.h"

#include <pthread.h>

enum { THREADS = 2, SHARE = WINDOW / THREADS };

typedef void thread_work(shmem_ctx_t context, long *words, int pe, long count);

static struct {
    thread_work *work; /* NULL ends the second thread */
    bool private_context;
    long count;
} order;

static pthread_t second_thread;
static pthread_barrier_t both_threads;
static shmem_ctx_t first_context;
static bool started;

static void carry_out_order(int thread, shmem_ctx_t own)
{
    order.work(order.private_context ? own : SHMEM_CTX_DEFAULT,
               (long *)buffers.dest + thread * SHARE, (me + 1) % processes, order.count);
    pthread_barrier_wait(&both_threads);
}

static void *serve_orders(void *unused)
{
    shmem_ctx_t context;
    require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    pthread_barrier_wait(&both_threads);
    for (;;) {
        pthread_barrier_wait(&both_threads);
        if (order.work == NULL)
            break;
        carry_out_order(1, context);
    }
    shmem_ctx_destroy(context);
    return unused;
}

static void start_second_thread(void)
{
    if (started)
        return;
    started = true;
    require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &first_context) == 0);
    require(pthread_barrier_init(&both_threads, NULL, THREADS) == 0);
    require(pthread_create(&second_thread, NULL, serve_orders, NULL) == 0);
    pthread_barrier_wait(&both_threads);
}

void stop_second_thread(void)
{
    if (!started)
        return;
    order.work = NULL;
    pthread_barrier_wait(&both_threads);
    pthread_join(second_thread, NULL);
    shmem_ctx_destroy(first_context);
}

static void on_both_threads(thread_work *work, bool private_context, long count)
{
    order.work = work;
    order.private_context = private_context;
    order.count = count;
    pthread_barrier_wait(&both_threads);
    carry_out_order(0, first_context);
    shmem_barrier_all();
}

static void put_stream(shmem_ctx_t context, long *words, int pe, long count)
{
    for (long i = 0; i < count; i++)
        shmem_ctx_long_p(context, &words[i & (SHARE - 1)], i, pe);
    shmem_ctx_quiet(context);
}

static void fetch_add(shmem_ctx_t context, long *words, int pe, long count)
{
    long first = shmem_ctx_long_atomic_fetch_add(context, words, 1, pe), last = first;
    for (long i = 1; i < count; i++)
        last = shmem_ctx_long_atomic_fetch_add(context, words, 1, pe);
    require(last - first == count - 1);
}

static void put_private(long count)
{
    on_both_threads(put_stream, true, count);
}

static void put_default(long count)
{
    on_both_threads(put_stream, false, count);
}

static void fetch_add_private(long count)
{
    on_both_threads(fetch_add, true, count);
}

const struct kernel thread_kernels[] = {
    {"threads_put_private", .repeat = put_private, .prepare = start_second_thread},
    {"threads_put_default", .repeat = put_default, .prepare = start_second_thread},
    {"threads_fetch_add_private", .repeat = fetch_add_private, .prepare = start_second_thread},
    {0},
};
