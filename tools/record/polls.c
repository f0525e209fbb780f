/* A run of repeats is broken by any call that does not extend it, so other calls pay nothing. */
#include "tools/record/polls.h"

#include "tools/record/hash.h"
#include "tools/record/job.h"

#include <string.h>

enum {
    SLOTS = 8192, /* a loop can poll half as many places */
    REPEATS_OF_A_LOOP = 4,
    LARGEST_FLAG = 64 /* a larger get is taken for data */
};

struct sh_answers {
    size_t count;
    struct slot {
        uint32_t place, answer; /* hashes; a place of 0 is none */
    } slots[SLOTS];
};

/* `routine` is NULL for a call that asks nothing. Relaxed: the watch thread acts only on what stays
 * the same for many ticks. */
static void extend_run(struct sh_thread *thread, const struct sh_routine *routine,
                       const void *caller)
{
    struct sh_polls *polls = &thread->polls;
    uint64_t steps = atomic_load_explicit(&thread->steps, memory_order_relaxed);
    uint64_t repeats = atomic_load_explicit(&polls->repeats, memory_order_relaxed);
    if (steps != atomic_load_explicit(&polls->last_steps, memory_order_relaxed) + 2) {
        atomic_store_explicit(&polls->first_steps, steps, memory_order_relaxed);
        repeats = 0;
    }
    if (routine && ++repeats == REPEATS_OF_A_LOOP) {
        polls->stack = sh_stack_from(caller);
        polls->routine = routine;
    }
    /* Release: whoever sees a loop's count also sees its stack. */
    atomic_store_explicit(&polls->repeats, repeats, memory_order_release);
    atomic_store_explicit(&polls->last_steps, steps, memory_order_relaxed);
}

static bool is_repeated(struct sh_answers *answers, uint64_t place, uint32_t answer)
{
    struct slot wanted = {(uint32_t)(place >> 32) | 1, answer};
    size_t i = place % SLOTS;
    while (answers->slots[i].place && answers->slots[i].place != wanted.place)
        i = (i + 1) % SLOTS;
    struct slot found = answers->slots[i];
    answers->slots[i] = wanted;
    if (!found.place && ++answers->count > SLOTS / 2)
        memset(answers, 0, sizeof *answers);
    return found.place && found.answer == answer;
}

void sh_polls_note(struct sh_thread *thread, struct sh_poll poll)
{
    if (SH_UNLIKELY(!thread->polls.answers))
        thread->polls.answers = sh_alloc(1, sizeof *thread->polls.answers);
    /* The caller too, as two tests of one variable may each have their own answer. */
    uint64_t place =
        sh_hash_mix((uintptr_t)poll.address + ((uint64_t)poll.pe << 44), (uintptr_t)poll.caller);
    if (is_repeated(thread->polls.answers, place, (uint32_t)(sh_hash_mix(0, poll.answer) >> 32)))
        extend_run(thread, poll.routine, poll.caller);
}

static uint64_t hash_of(const unsigned char *bytes, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = sh_hash_mix(hash, bytes[i]);
    return hash;
}

/* A test that keeps succeeding on a word that changes is following progress. */
static uint64_t tested_word(const struct sh_call *call)
{
    switch (call->routine->element_size) {
    case sizeof(uint16_t):
        return __atomic_load_n((const uint16_t *)call->dest, __ATOMIC_RELAXED);
    case sizeof(uint32_t):
        return __atomic_load_n((const uint32_t *)call->dest, __ATOMIC_RELAXED);
    default:
        return __atomic_load_n((const uint64_t *)call->dest, __ATOMIC_RELAXED);
    }
}

void sh_polls_note_call(struct sh_thread *thread, const struct sh_call *call,
                        struct sh_result result)
{
    enum sh_call_kind kind = call->routine->kind;
    struct sh_poll poll = {call->routine, call->caller, call->source ? call->source : call->dest,
                           call->pe, sh_result_bits(result)};
    if (kind == SH_CALL_TEST_REQUEST)
        poll.address = call->details->request;
    bool gets_flags = kind == SH_CALL_GET && !result.value && !call->routine->is_nonblocking &&
                      !call->details && sh_call_bytes(call) <= LARGEST_FLAG;
    gets_flags = gets_flags && !sh_tools.runtime->is_device_memory(call->dest);
    if (gets_flags)
        poll.answer = hash_of(call->dest, sh_call_bytes(call));
    if (kind == SH_CALL_TEST && !call->details && poll.answer)
        poll.answer = sh_hash_mix(poll.answer, tested_word(call));
    if (kind == SH_CALL_LOCAL || kind == SH_CALL_FENCE || kind == SH_CALL_QUIET)
        extend_run(thread, NULL, NULL);
    else if (gets_flags || (kind <= SH_CALL_LAST_TRANSFER && result.value) ||
             kind == SH_CALL_TEST || kind == SH_CALL_TEST_LOCK || kind == SH_CALL_TEST_REQUEST)
        sh_polls_note(thread, poll);
}

bool sh_polls_are_repeating(const struct sh_thread *thread)
{
    uint64_t steps = thread->steps; /* first, so that a thread that runs on is not behind it */
    return steps <= thread->polls.last_steps + 2 && thread->polls.repeats >= REPEATS_OF_A_LOOP;
}
