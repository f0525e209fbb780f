/* The batch decoder, on good batches, bad ones and seeded random ones. Segments and batches lie
 * against unmapped pages, so a single stray byte is a crash. BATCH_FUZZ_ROUNDS lengthens the run.
 */
#include "transports/engine/batch.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { LARGEST_REPLY = 1024, MAX_WORDS = 128, TARGETS = SH_SEGMENT_COUNT, TARGET_BITS = 3 };

static size_t page;
/* The receiver lacks the last segment, and each further target has one fewer mapped. */
static struct sh_view views[TARGETS][SH_SEGMENT_COUNT];
static struct sh_target all_targets[TARGETS];
static unsigned reached[TARGETS];
static struct sh_targets targets = {all_targets, TARGETS, reached, 0};
static unsigned target_bits;
static char *batch_end, *reply_end, *last_reply;
static unsigned short random_state[3] = {5, 6, 7};

static char *guarded_page(void)
{
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
    return pages + page;
}

static void *reply(struct sh_channel *channel, size_t size)
{
    (void)channel;
    assert_in_range(size, 1, LARGEST_REPLY);
    return last_reply = reply_end - size;
}

static bool take_data(struct sh_channel *channel, const void *data, size_t size)
{
    (void)channel;
    assert_true(size <= (size_t)(batch_end - (const char *)data));
    return true;
}

static bool pack_key(struct sh_channel *channel, struct sh_place place, bool sparingly,
                     struct sh_packed_key *key)
{
    (void)channel, (void)sparingly, (void)key;
    assert_true(place.segment < SH_SEGMENT_COUNT);
    return place.offset == 0;
}

static void take_nudge(struct sh_channel *channel, bool asks)
{
    (void)channel, (void)asks;
}

static const char *execute(const void *records, size_t size)
{
    static const struct sh_batch_receiver receiver = {
        &targets, LARGEST_REPLY, reply, take_data, take_data, pack_key, take_nudge};
    while (targets.reached_count)
        all_targets[reached[--targets.reached_count]].is_reached = false;
    return sh_batch_execute(&receiver, NULL, target_bits, memcpy(batch_end - size, records, size),
                            size);
}

#define EXECUTE(...) execute((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static uint64_t head(enum sh_record_kind kind, size_t offset)
{
    return sh_record_head(kind, (struct sh_place){SH_SEGMENT_HEAP, offset});
}

static uint64_t word_head(enum sh_record_kind kind, size_t offset, unsigned op, size_t width)
{
    return sh_record_word_head(kind, (struct sh_place){SH_SEGMENT_HEAP, offset}, op, width);
}

static void records_take_effect_in_order(void **state)
{
    (void)state;
    const uint64_t *heap = (uint64_t *)views[0][SH_SEGMENT_HEAP].base;
    assert_null(EXECUTE(word_head(SH_RECORD_STORE, 8, 0, 8), 40,
                        word_head(SH_RECORD_UPDATE, 8, SH_ATOMIC_ADD, 8), 2,
                        word_head(SH_RECORD_FETCH, 8, SH_ATOMIC_COMPARE_SWAP, 8), 7, 42));
    assert_int_equal(sh_word_read(last_reply, 8), 42);
    assert_int_equal(heap[1], 7);

    assert_null(EXECUTE(head(SH_RECORD_PUT_STRIDED, 16), 8, 2, 24, 11, 12,
                        head(SH_RECORD_GET_STRIDED, 8), 8, 2, 32));
    assert_int_equal(heap[2], 11);
    assert_memory_equal(last_reply, ((uint64_t[]){7, 12}), 16);
}

static void the_last_byte_is_reachable_and_the_next_is_not(void **state)
{
    (void)state;
    assert_null(EXECUTE(head(SH_RECORD_PUT, page - 8), 8, 1));
    assert_non_null(EXECUTE(head(SH_RECORD_PUT, page - 7), 8, 1));
    assert_null(EXECUTE(word_head(SH_RECORD_STORE, page - 1, 0, 1), 1));
    assert_non_null(EXECUTE(word_head(SH_RECORD_STORE, page - 1, 0, 2), 1));
    assert_null(EXECUTE(head(SH_RECORD_GET_STRIDED, 0), 1, 2, page - 1));
    assert_non_null(EXECUTE(head(SH_RECORD_GET_STRIDED, 0), 1, 2, page));
}

static void malformed_records_are_refused(void **state)
{
    (void)state;
    assert_non_null(EXECUTE(head(SH_RECORD_KIND_COUNT, 0), 0));
    assert_non_null(EXECUTE(head(SH_RECORD_PUT, 0), 9, 1));
    assert_non_null(EXECUTE(head(SH_RECORD_PUT, 0), UINT64_MAX, 1));
    assert_non_null(EXECUTE(head(SH_RECORD_GET, 0), LARGEST_REPLY + 1));
    assert_non_null(EXECUTE(head(SH_RECORD_GET_STRIDED, 0), 8, 3, 1ULL << 63));
    assert_non_null(EXECUTE(head(SH_RECORD_GET_STRIDED, 64), 8, 2, (uint64_t)-8));
    assert_non_null(EXECUTE(word_head(SH_RECORD_UPDATE, 4, SH_ATOMIC_ADD, 8), 1));
    assert_non_null(EXECUTE(word_head(SH_RECORD_UPDATE, 0, SH_ATOMIC_ADD, 2), 1));
    assert_non_null(EXECUTE(word_head(SH_RECORD_UPDATE, 0, SH_ATOMIC_OP_COUNT, 8), 1));
    assert_non_null(EXECUTE(head(SH_RECORD_KEY, 1)));
    for (unsigned segment = SH_SEGMENT_COUNT - 1; segment <= SH_SEGMENT_COUNT; segment++)
        assert_non_null(EXECUTE(sh_record_head(SH_RECORD_GET, (struct sh_place){segment, 0}), 1));
}

static uint64_t store_to(unsigned target, size_t offset)
{
    return sh_record_target(target, target_bits) | word_head(SH_RECORD_STORE, offset, 0, 8);
}

static uint64_t word_at(unsigned target, size_t offset)
{
    return sh_word_read(views[target][SH_SEGMENT_HEAP].base + offset, 8);
}

static void each_record_reaches_its_own_target(void **state)
{
    (void)state;
    target_bits = TARGET_BITS;
    assert_null(EXECUTE(store_to(2, 64), 20, store_to(0, 64), 30, store_to(2, 128), 40,
                        sh_record_target(1, target_bits) | head(SH_RECORD_GET, 64), 8));
    assert_int_equal(word_at(2, 64), 20);
    assert_int_equal(word_at(0, 64), 30);
    assert_int_equal(word_at(1, 64), 0);
    assert_int_equal(sh_word_read(last_reply, 8), 0);

    assert_int_equal(targets.reached_count, 3);
    assert_int_equal(all_targets[2].written.start, 64);
    assert_int_equal(all_targets[2].written.end, 136);
    assert_int_equal(sh_range_size(all_targets[1].written), 0);
}

static void bad_targets_are_refused(void **state)
{
    (void)state;
    target_bits = TARGET_BITS;
    assert_non_null(EXECUTE(store_to(TARGETS, 0), 1));
    assert_non_null(EXECUTE(store_to(TARGETS - 1, 0), 1));
    assert_non_null(EXECUTE(store_to(1, page), 1));
    uint64_t get_control = sh_record_head(SH_RECORD_GET, (struct sh_place){SH_SEGMENT_CONTROL, 0});
    assert_null(EXECUTE(get_control, 1));
    assert_non_null(EXECUTE(sh_record_target(1, target_bits) | get_control, 1));
    for (enum sh_record_kind kind = SH_RECORD_KEY; kind <= SH_RECORD_ADDRESS; kind++) {
        assert_null(EXECUTE(head(kind, 0)));
        assert_non_null(EXECUTE(sh_record_target(1, target_bits) | head(kind, 0)));
    }
    target_bits = SH_MAX_TARGET_BITS + 1;
    assert_non_null(EXECUTE(word_head(SH_RECORD_STORE, 0, 0, 8), 1));
}

static uint64_t random_below(uint64_t limit)
{
    return ((uint64_t)jrand48(random_state) << 32 ^ (uint64_t)nrand48(random_state)) % limit;
}

/* Mostly small, sometimes at an edge. */
static uint64_t random_number(void)
{
    switch (random_below(16)) {
    case 0:
        return page - 16 + random_below(32);
    case 1:
        return (1ULL << random_below(64)) - random_below(3);
    case 2:
        return UINT64_MAX - random_below(page);
    case 3:
        return random_below(page);
    default:
        return random_below(2) ? 8 * random_below(5) : random_below(12);
    }
}

/* A record whose length matches its kind and sizes, so that the next one is reached too. */
static size_t random_record(uint64_t *words, size_t room)
{
    static const size_t lengths[] = {2, 2, 3, 2, 2, 4, 4, 1, 1, 1, 1, 1, 1, 1};
    _Static_assert(sizeof lengths / sizeof *lengths == SH_RECORD_KIND_COUNT + 1, "one a kind");
    enum sh_record_kind kind = random_below(SH_RECORD_KIND_COUNT + 1);
    struct sh_place place = {random_below(SH_SEGMENT_COUNT + 1), random_number()};
    words[0] = sh_record_word_head(kind, place, random_below(SH_ATOMIC_OP_COUNT + 1),
                                   random_below(4) ? 4U << random_below(2) : random_below(16));
    if (target_bits && random_below(2))
        words[0] ^= sh_record_target((unsigned)random_below(TARGETS + 1), target_bits);
    for (size_t i = 1; i < 4; i++)
        words[i] = random_number();
    uint64_t data = kind == SH_RECORD_PUT           ? words[1]
                    : kind == SH_RECORD_PUT_STRIDED ? words[1] * words[2]
                    : kind >= SH_RECORD_REPLY       ? place.offset
                                                    : 0;
    size_t length = lengths[kind] + sh_record_padded(data) / SH_WORD;
    return length < room ? length : room;
}

static void random_batches_stay_inside_the_segments(void **state)
{
    (void)state;
    const char *text = getenv("BATCH_FUZZ_ROUNDS");
    unsigned long rounds = text ? strtoul(text, NULL, 10) : 1000000, accepted = 0;
    uint64_t words[MAX_WORDS + 4] = {0};
    for (unsigned long round = 0; round < rounds; round++) {
        size_t count = 0;
        target_bits = (unsigned)random_below(SH_MAX_TARGET_BITS + 2);
        do
            count += random_record(words + count, MAX_WORDS - count);
        while (count < MAX_WORDS && random_below(2));
        if (random_below(8) == 0)
            words[random_below(count)] ^= 1ULL << random_below(64);
        size_t size = random_below(8) ? count * SH_WORD : random_below(count * SH_WORD);
        accepted += !execute(words, size);
        assert_in_range(targets.reached_count, 0, TARGETS);
    }
    assert_in_range(accepted, rounds / 20, rounds - rounds / 20); /* both sides were explored */
}

static int map_memory(void **state)
{
    (void)state;
    page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t target = 0; target < TARGETS; target++) {
        all_targets[target].segments = views[target];
        for (size_t segment = 0; segment + target < SH_SEGMENT_COUNT - 1; segment++)
            views[target][segment] = (struct sh_view){page, guarded_page()};
    }
    batch_end = guarded_page() + page;
    reply_end = guarded_page() + page;
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_take_effect_in_order),
        cmocka_unit_test(the_last_byte_is_reachable_and_the_next_is_not),
        cmocka_unit_test(malformed_records_are_refused),
        cmocka_unit_test(each_record_reaches_its_own_target),
        cmocka_unit_test(bad_targets_are_refused),
        cmocka_unit_test(random_batches_stay_inside_the_segments),
    };
    return cmocka_run_group_tests(tests, map_memory, NULL);
}
