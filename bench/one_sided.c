/* Kernels in which PE 0 works on the memory of PE 1, which waits in a barrier unless it is playing
 * ping-pong. Whatever is started is completed inside the timed region. */
#include "kernels.h"

#include <string.h>

enum { TARGET = 1, MARK = 7 };

static long global_words[WINDOW];

static void trivial_call(long count)
{
    if (me != 0)
        return;
    long sum = 0;
    for (long i = 0; i < count; i++) {
        sum += shmem_my_pe();
        __asm__ volatile("" : : : "memory"); /* or a library may let the call be hoisted */
    }
    require(sum == 0);
}

static void put_stream_to(long *words, long count)
{
    if (me != 0)
        return;
    for (long i = 0; i < count; i++)
        shmem_long_p(&words[i & (WINDOW - 1)], i, TARGET);
    shmem_quiet();
}

static void put_stream(long count)
{
    put_stream_to(buffers.dest, count);
}

static void put_stream_global(long count)
{
    put_stream_to(global_words, count);
}

static void mark_words(void)
{
    for (int i = 0; i < WINDOW; i++)
        ((long *)buffers.source)[i] = global_words[i] = MARK;
}

static void get_word_from(const long *words, long count)
{
    if (me != 0)
        return;
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += shmem_long_g(&words[i & (WINDOW - 1)], TARGET);
    require(sum == count * MARK);
}

static void get_word(long count)
{
    get_word_from(buffers.source, count);
}

static void get_word_global(long count)
{
    get_word_from(global_words, count);
}

/* A quiet after each window, before its words are reused. */
static void get_nbi_stream(long count)
{
    if (me != 0)
        return;
    long *dest = buffers.dest;
    const long *source = buffers.source;
    for (long done = 0; done < count; done += WINDOW) {
        long length = count - done < WINDOW ? count - done : WINDOW;
        dest[length - 1] = 0;
        for (long i = 0; i < length; i++)
            shmem_long_get_nbi(&dest[i], &source[i], 1, TARGET);
        shmem_quiet();
        require(dest[length - 1] == MARK);
    }
}

static void fetch_add_on(long *word, long count)
{
    if (me != 0)
        return;
    long first = shmem_long_atomic_fetch_add(word, 1, TARGET), last = first;
    for (long i = 1; i < count; i++)
        last = shmem_long_atomic_fetch_add(word, 1, TARGET);
    require(last - first == count - 1);
}

static void fetch_add(long count)
{
    fetch_add_on(buffers.dest, count);
}

static void fetch_add_global(long count)
{
    fetch_add_on(global_words, count);
}

static void ping_pong_on(long *word, long count)
{
    static long ball = MARK; /* above anything that the word holds */
    if (me > TARGET)
        return;
    for (long i = 0; i < count; i++) {
        ball++;
        if (me == 0)
            shmem_long_p(word, ball, TARGET);
        shmem_long_wait_until(word, SHMEM_CMP_EQ, ball);
        if (me == TARGET)
            shmem_long_p(word, ball, 0);
    }
}

static void ping_pong(long count)
{
    ping_pong_on(buffers.dest, count);
}

static void ping_pong_global(long count)
{
    static _Alignas(64) long word;
    ping_pong_on(&word, count);
}

static void mark_source(void)
{
    memset(buffers.source, MARK, buffers.bytes);
}

static void put(long count)
{
    if (me != 0)
        return;
    void *dest = buffers.dest, *source = buffers.source;
    size_t bytes = buffers.bytes;
    for (long i = 0; i < count; i++) {
        shmem_putmem(dest, source, bytes, TARGET);
        shmem_quiet();
    }
}

static void get(long count)
{
    if (me != 0)
        return;
    char *dest = buffers.dest, *source = buffers.source;
    size_t bytes = buffers.bytes;
    for (long i = 0; i < count; i++)
        shmem_getmem(dest, source, bytes, TARGET);
    require(dest[bytes - 1] == MARK);
}

static void strided_put(long count)
{
    if (me != 0)
        return;
    size_t elements = buffers.bytes / sizeof(double) / STRIDE;
    for (long i = 0; i < count; i++) {
        shmem_double_iput(buffers.dest, buffers.source, STRIDE, 1, elements, TARGET);
        shmem_quiet();
    }
}

static void warm_table(void)
{
    if (me != 0)
        return;
    long *table = buffers.dest;
    size_t pages = buffers.bytes / PAGE;
    for (size_t n = 0; n < pages; n++)
        shmem_long_atomic_add(&table[scattered_page(n, pages)], 1, TARGET);
    shmem_quiet();
}

static unsigned long random_state;

static void random_add(long count)
{
    if (me != 0)
        return;
    long *table = buffers.dest;
    size_t words = buffers.bytes / sizeof *table;
    unsigned long state = random_state;
    for (long i = 0; i < count; i++)
        shmem_long_atomic_add(&table[random_word(&state, words)], 1, TARGET);
    shmem_quiet();
    random_state = state;
}

#if HAVE_SESSIONS
static void random_add_session(long count)
{
    shmem_ctx_t context;
    if (me != 0)
        return;
    require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    long *table = buffers.dest;
    size_t words = buffers.bytes / sizeof *table;
    unsigned long state = random_state;
    shmem_ctx_session_config_t config = {0};
    shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, &config, 0);
    for (long i = 0; i < count; i++)
        shmem_ctx_long_atomic_add(context, &table[random_word(&state, words)], 1, TARGET);
    shmem_ctx_session_stop(context);
    shmem_ctx_destroy(context);
    random_state = state;
}
#endif

const struct kernel one_sided_kernels[] = {
    {"trivial_call", .repeat = trivial_call},
    {"put_stream", .repeat = put_stream},
    {"put_stream_global", .repeat = put_stream_global},
    {"get_word", .repeat = get_word, .prepare = mark_words},
    {"get_word_global", .repeat = get_word_global, .prepare = mark_words},
    {"get_nbi_stream", .repeat = get_nbi_stream, .prepare = mark_words},
    {"fetch_add", .repeat = fetch_add},
    {"fetch_add_global", .repeat = fetch_add_global},
    {"ping_pong", .repeat = ping_pong},
    {"ping_pong_global", .repeat = ping_pong_global},
    {"put", .repeat = put, .prepare = mark_source},
    {"get", .repeat = get, .prepare = mark_source},
    {"strided_put", .repeat = strided_put},
    {"random_add", .repeat = random_add, .prepare = warm_table},
#if HAVE_SESSIONS
    {"random_add_session", .repeat = random_add_session, .prepare = warm_table},
#endif
    {0},
};
