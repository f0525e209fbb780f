/* Races among the library's own operations, which need no recompiling: fence, quiet and flags. */
#include "pairs.h"

static long mine[WORDS];
static uint64_t signal_word;

static void two_puts(void)
{
    if (me == 0)
        shmem_long_put(data, mine, 4, 2); /* @two_puts */
    barrier_unless_faulty();
    if (me == 1)
        shmem_long_put(data + 3, mine, 4, 2); /* @two_puts */
}

static void put_and_get(void)
{
    if (me == 0)
        shmem_long_p(data, 1, 2); /* @put_and_get */
    barrier_unless_faulty();
    if (me == 1)
        keep(shmem_long_g(data, 2)); /* @put_and_get */
}

static void own_puts(void)
{
    if (me != 0)
        return;
    shmem_long_p(data, 1, 1); /* @own_puts */
    if (!faulty)
        shmem_fence();
    shmem_long_p(data, 2, 1); /* @own_puts */
}

static void get_behind_fence(void)
{
    if (me != 0)
        return;
    shmem_long_p(data, 1, 1); /* @get_behind_fence */
    if (faulty)
        shmem_fence();
    else
        shmem_quiet();
    keep(shmem_long_g(data, 1)); /* @get_behind_fence */
}

static void no_fence(void)
{
    if (me == 0) {
        shmem_long_put(data, mine, WORDS, 1); /* @no_fence */
        if (!faulty)
            shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        shmem_long_put(other, data, WORDS, 2); /* @no_fence */
    }
}

static void fence_too_late(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @fence_too_late */
        if (!faulty)
            shmem_fence();
        shmem_long_atomic_set(&flag, 1, 1);
        shmem_fence();
    } else if (me == 1) {
        await(&flag, 1);
        keep(shmem_long_g(data, 1)); /* @fence_too_late */
    }
}

static void flag_to_third_pe(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @flag_to_third_pe */
        if (faulty)
            shmem_fence();
        else
            shmem_quiet();
        shmem_long_p(&flag, 1, 2);
    } else if (me == 2) {
        await(&flag, 1);
        keep(shmem_long_g(data, 1)); /* @flag_to_third_pe */
    }
}

static void flag_passed_on(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @flag_passed_on */
        if (!faulty)
            shmem_fence();
        shmem_long_p(&flag, 1, 1);
        return;
    }
    await(&flag, 1);
    if (me == 1)
        shmem_long_p(&flag, 1, 2);
    else
        keep(shmem_long_g(data, 1)); /* @flag_passed_on */
}

static void wrong_flag(void)
{
    if (me == 0) {
        shmem_long_p(&answer, 1, 1);
        shmem_long_p(data, 1, 1); /* @wrong_flag */
        shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        await(faulty ? &answer : &flag, 1);
        keep(shmem_long_g(data, 1)); /* @wrong_flag */
    }
}

static shmem_ctx_t new_context(void)
{
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    return context;
}

static void fence_of_other_context(void)
{
    shmem_ctx_t context = new_context();
    if (me == 0) {
        shmem_ctx_long_p(context, data, 1, 1); /* @fence_of_other_context */
        shmem_ctx_fence(faulty ? SHMEM_CTX_DEFAULT : context);
        shmem_ctx_long_p(context, &flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        keep(shmem_long_g(data, 1)); /* @fence_of_other_context */
    }
    shmem_ctx_destroy(context);
}

static void flag_on_other_context(void)
{
    shmem_ctx_t context = new_context();
    if (me == 0) {
        shmem_ctx_long_p(context, data, 1, 1); /* @flag_on_other_context */
        shmem_ctx_fence(context);
        shmem_ctx_long_p(faulty ? SHMEM_CTX_DEFAULT : context, &flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        keep(shmem_long_g(data, 1)); /* @flag_on_other_context */
    }
    shmem_ctx_destroy(context);
}

static void barrier_and_context(void)
{
    shmem_ctx_t context = new_context();
    if (me == 0)
        shmem_ctx_long_p(context, data, 1, 1); /* @barrier_and_context */
    if (!faulty)
        shmem_ctx_destroy(context);
    shmem_barrier_all();
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @barrier_and_context */
    if (faulty)
        shmem_ctx_destroy(context);
}

static void sync_for_barrier(void)
{
    if (me == 0)
        shmem_long_p(data, 1, 1); /* @sync_for_barrier */
    if (!faulty)
        shmem_quiet();
    shmem_sync_all();
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @sync_for_barrier */
}

static void quiet_of_other_pe(void)
{
    if (me != 0)
        return;
    shmem_long_p(data, 1, 1); /* @quiet_of_other_pe */
    shmem_pe_quiet((int[]){faulty ? 2 : 1}, 1);
    keep(shmem_long_g(data, 1)); /* @quiet_of_other_pe */
}

static void signal_of_other_put(void)
{
    if (me == 0) {
        shmem_long_put(other, mine, 8, 1); /* @signal_of_other_put */
        if (!faulty)
            shmem_fence();
        shmem_long_put_signal(data, mine, 8, &signal_word, 1, SHMEM_SIGNAL_SET, 1);
    } else if (me == 1) {
        shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
        keep(shmem_long_g(data, 1));
        keep(shmem_long_g(other, 1)); /* @signal_of_other_put */
    }
}

static void signal_not_awaited(void)
{
    uint64_t *word = &signal_word;
    int add = SHMEM_SIGNAL_ADD;
    if (me == 0)
        shmem_long_put_signal_nbi(data, mine, 8, word, 1, add, 1); /* @signal_not_awaited */
    if (me != 1)
        return;
    while (!faulty && shmem_signal_fetch(&signal_word) == 0) {
    }
    keep(shmem_long_g(data + 7, 1)); /* @signal_not_awaited */
}

static void no_acknowledgement(void)
{
    if (me == 0) {
        shmem_long_put_signal(data, mine, 8, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
        shmem_quiet();
        if (!faulty)
            await(&answer, 1);
        shmem_long_put(data, mine, 8, 1); /* @no_acknowledgement */
    } else if (me == 1) {
        shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, 1);
        shmem_long_put(other, data, 8, 2); /* @no_acknowledgement */
        shmem_long_p(&answer, 1, 0);
    }
}

static void ping_pong(void)
{
    for (long round = 1; me < 2 && round <= 20; round++) {
        if (me == 1 || (round > 1 && !faulty))
            await(&flag, me ? round : round - 1);
        if (me == 0 || !faulty)
            shmem_long_p(&flag, round, 1 - me); /* @ping_pong */
    }
}

static void any_is_not_all(void)
{
    static long flags[2];
    if (me < 2) {
        shmem_long_p(data + me, 1, 2); /* @any_is_not_all */
        shmem_fence();
        shmem_long_p(&flags[me], 1, 2);
        return;
    }
    if (faulty)
        shmem_long_wait_until_any(flags, 2, NULL, SHMEM_CMP_EQ, 1);
    else
        shmem_long_wait_until_all(flags, 2, NULL, SHMEM_CMP_EQ, 1);
    shmem_long_get(mine, data, 2, 2); /* @any_is_not_all */
}

static void failed_test(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @failed_test */
        shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        while (!shmem_long_test(&flag, SHMEM_CMP_EQ, faulty ? 2 : 1) && !faulty) {
        }
        keep(shmem_long_g(data, 1)); /* @failed_test */
    }
}

static void masked_flag(void)
{
    static long flags[2];
    if (me < 2) {
        shmem_long_p(data + me, 1, 2); /* @masked_flag */
        shmem_fence();
        shmem_long_atomic_inc(&flags[me], 2);
        return;
    }
    while (!shmem_long_test_all(flags, 2, (int[]){0, faulty}, SHMEM_CMP_EQ, 1)) {
    }
    shmem_long_get(mine, data, 2, 2); /* @masked_flag */
}

static void flags_in_one_put(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @flags_in_one_put */
        if (!faulty)
            shmem_fence();
        shmem_long_put(other, (long[]){1, 1, 1}, 3, 1);
    } else if (me == 1) {
        size_t indices[1];
        shmem_long_wait_until_some(other + 2, 1, indices, NULL, SHMEM_CMP_EQ, 1);
        keep(shmem_long_g(data, 1)); /* @flags_in_one_put */
    }
}

static void strided(void)
{
    if (me < 2)
        shmem_long_iput(data + (faulty ? 2 * me : me), mine, 2, 1, 8, 2); /* @strided */
}

static void strided_blocks(void)
{
    if (me == 0)
        shmem_long_ibput(data, mine, 8, 3, 3, 4, 2); /* @strided_blocks */
    if (me == 1)
        shmem_long_iget(mine, data + (faulty ? 2 : 3), 1, 8, 4, 2); /* @strided_blocks */
}

static void adjoining_bytes(void)
{
    static char bytes[16];
    if (me < 2)
        shmem_putmem(bytes + 3 * me, "abcd", faulty ? 4 : 3, 2); /* @adjoining_bytes */
}

static void heap_block(void)
{
    enum { BYTES = 3 << 20 };
    char *block = shmem_malloc(2 * BYTES); /* @heap_block_allocation */
    if (me == 0)
        shmem_putmem(block, block + BYTES, BYTES, 2); /* @heap_block */
    if (me == 1)
        keep(shmem_char_g(block + BYTES - faulty, 2)); /* @heap_block */
    shmem_free(block);
}

static void result_sent_on(void)
{
    long fetched[8];
    if (me != 0)
        return;
    shmem_long_get_nbi(fetched, data, 8, 1); /* @result_sent_on */
    if (!faulty)
        shmem_quiet();
    shmem_long_put(other, fetched, 8, 2); /* @result_sent_on */
    shmem_quiet();
}

static void one_result_for_two(void)
{
    long fetched[2];
    if (me != 0)
        return;
    shmem_long_get_nbi(fetched, data, 1, 1);           /* @one_result_for_two */
    shmem_long_get_nbi(fetched + !faulty, data, 1, 2); /* @one_result_for_two */
    shmem_quiet();
}

static void get_nbi_behind_flag(void)
{
    if (me == 0) {
        shmem_long_get_nbi(mine, data, 8, 1); /* @get_nbi_behind_flag */
        if (faulty)
            shmem_fence();
        else
            shmem_quiet();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        shmem_long_p(data, 1, 1); /* @get_nbi_behind_flag */
    }
}

static void source_fetched_into(void)
{
    long buffer[4] = {0};
    if (me != 0)
        return;
    shmem_long_put_nbi(data, buffer, 4, 1); /* @source_fetched_into */
    if (faulty)
        shmem_fence();
    else
        shmem_quiet();
    shmem_long_get(buffer, other, 4, 2); /* @source_fetched_into */
    shmem_quiet();
}

static void put_to_self(void)
{
    shmem_long_p(data, 1, me); /* @put_to_self */
    if (!faulty)
        shmem_quiet();
    shmem_long_put(other + me, data, 1, 0); /* @put_to_self */
}

static void look_up(size_t index, void *unused)
{
    (void)unused;
    long value = shmem_long_g(data + index, 2); /* @iterations */
    if (me == 0)
        shmem_long_p((faulty ? data : other) + index, value, 2); /* @iterations */
}

static void iterations(void)
{
    shmemx_forall(WORDS, look_up, NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(two_puts),
                                                SCENARIO(put_and_get),
                                                SCENARIO(own_puts),
                                                SCENARIO(get_behind_fence),
                                                SCENARIO(no_fence),
                                                SCENARIO(fence_too_late),
                                                SCENARIO(flag_to_third_pe),
                                                SCENARIO(flag_passed_on),
                                                SCENARIO(wrong_flag),
                                                SCENARIO(fence_of_other_context),
                                                SCENARIO(flag_on_other_context),
                                                SCENARIO(barrier_and_context),
                                                SCENARIO(sync_for_barrier),
                                                SCENARIO(quiet_of_other_pe),
                                                SCENARIO(signal_of_other_put),
                                                SCENARIO(signal_not_awaited),
                                                SCENARIO(no_acknowledgement),
                                                SCENARIO(ping_pong),
                                                SCENARIO(any_is_not_all),
                                                SCENARIO(failed_test),
                                                SCENARIO(masked_flag),
                                                SCENARIO(flags_in_one_put),
                                                SCENARIO(strided),
                                                SCENARIO(strided_blocks),
                                                SCENARIO(adjoining_bytes),
                                                SCENARIO(heap_block),
                                                SCENARIO(result_sent_on),
                                                SCENARIO(one_result_for_two),
                                                SCENARIO(get_nbi_behind_flag),
                                                SCENARIO(source_fetched_into),
                                                SCENARIO(put_to_self),
                                                SCENARIO(iterations),
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
