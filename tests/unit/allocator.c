/* The allocator against a model that keeps one flag per grain. */
#include "memheap/allocator.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define GRAIN SH_BLOCK_GRAIN
enum { GRAINS = 1024, CAPACITY = GRAINS * GRAIN, MILLION = 1000000 };

struct model {
    bool live[GRAINS];
    struct sh_range blocks[GRAINS];
    size_t count, used;
};

static void mark(struct model *model, struct sh_range block, bool live)
{
    for (size_t i = block.start / GRAIN; i < block.end / GRAIN; i++) {
        assert_true(model->live[i] != live);
        model->live[i] = live;
    }
}

/* The lowest fitting place in a gap of at least `width`, or SIZE_MAX. */
static size_t model_fit(const struct model *model, size_t size, size_t alignment, size_t width)
{
    for (size_t first = 0, last = 0; first < GRAINS; first = ++last) {
        while (last < GRAINS && !model->live[last])
            last++;
        size_t start = sh_round_up(first * GRAIN, alignment);
        if ((last - first) * GRAIN >= width && start + size <= last * GRAIN)
            return start;
    }
    return SIZE_MAX;
}

static void allocate_in_both(struct sh_allocator *allocator, struct model *model, unsigned *seed)
{
    size_t asked = 1 + (size_t)rand_r(seed) % (rand_r(seed) % 8 ? 300 : 9000);
    size_t alignment = GRAIN << (rand_r(seed) % 3 ? 0 : rand_r(seed) % 7);
    size_t size = sh_round_up(asked, GRAIN);
    size_t expected = model_fit(model, size, alignment, size + alignment - GRAIN);
    if (expected == SIZE_MAX)
        expected = model_fit(model, size, alignment, size);

    struct sh_range block = sh_allocator_find(allocator, asked, alignment, 0, CAPACITY);
    assert_int_equal(sh_range_size(block), size);
    assert_int_equal(block.start % alignment, 0);
    if (expected == SIZE_MAX) {
        assert_true(block.end > CAPACITY);
        for (size_t i = block.start / GRAIN; i < GRAINS; i++)
            assert_false(model->live[i]);
        return;
    }
    assert_int_equal(block.start, expected);
    sh_allocator_add(allocator, block);
    mark(model, block, true);
    model->blocks[model->count++] = block;
    model->used += size;
}

static void free_in_both(struct sh_allocator *allocator, struct model *model, unsigned *seed)
{
    size_t index = (size_t)rand_r(seed) % model->count;
    struct sh_range block = model->blocks[index], found;
    assert_true(sh_allocator_look_up(allocator, block.end - 1, &found));
    assert_memory_equal(&found, &block, sizeof block);
    sh_allocator_remove(allocator, block);
    mark(model, block, false);
    model->blocks[index] = model->blocks[--model->count];
    model->used -= sh_range_size(block);

    size_t first = block.start / GRAIN, last = first;
    while (first > 0 && !model->live[first - 1])
        first--;
    while (last < GRAINS && !model->live[last])
        last++;
    assert_false(sh_allocator_look_up(allocator, block.start, &found));
    assert_int_equal(found.start, first * GRAIN);
    assert_int_equal(found.end, last == GRAINS ? SIZE_MAX : last * GRAIN);
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    for (unsigned run = 1; run <= 10; run++) {
        unsigned seed = run;
        struct sh_allocator allocator = {0};
        struct model model = {0};
        for (int step = 0; step < 10000; step++) {
            int percent_allocations = step / 1000 % 2 ? 35 : 75; /* fills up, then drains */
            if (!model.count || rand_r(&seed) % 100 < percent_allocations)
                allocate_in_both(&allocator, &model, &seed);
            else
                free_in_both(&allocator, &model, &seed);
            assert_int_equal(allocator.used, model.used);
        }
        sh_allocator_clear(&allocator);
    }
}

static void an_empty_heap_yields_one_block_of_its_size(void **state)
{
    (void)state;
    struct sh_allocator allocator = {0};
    assert_int_equal(sh_allocator_find(&allocator, CAPACITY, GRAIN, 0, CAPACITY).end, CAPACITY);
    assert_int_equal(sh_allocator_find(&allocator, CAPACITY, CAPACITY, 0, CAPACITY).end, CAPACITY);
}

static void aligns_the_address_and_not_the_offset(void **state)
{
    (void)state;
    struct sh_allocator allocator = {0};
    assert_int_equal(sh_allocator_find(&allocator, 1, 4096, 1024, CAPACITY).start, 3072);
}

static size_t take(struct sh_allocator *allocator, size_t size, size_t alignment)
{
    struct sh_range block = sh_allocator_find(allocator, size, alignment, 0, SIZE_MAX / 2);
    sh_allocator_add(allocator, block);
    return block.start;
}

/* With a linear step anywhere, this would take hours. */
static void holds_a_million_blocks(void **state)
{
    (void)state;
    struct sh_allocator allocator = {0};
    for (size_t i = 0; i < MILLION; i++)
        assert_int_equal(take(&allocator, 1, GRAIN), i * GRAIN);
    for (size_t i = 1; i < MILLION; i += 2)
        sh_allocator_remove(&allocator, (struct sh_range){i * GRAIN, (i + 1) * GRAIN});
    for (size_t i = 0; i < MILLION / 10; i++) /* each gap is wide enough, and misaligned */
        assert_int_equal(take(&allocator, 1, 2 * GRAIN), (MILLION + 2 * i) * GRAIN);
    for (size_t i = 1; i < MILLION; i += 2)
        assert_int_equal(take(&allocator, 1, GRAIN), i * GRAIN);
    sh_allocator_clear(&allocator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model),
        cmocka_unit_test(an_empty_heap_yields_one_block_of_its_size),
        cmocka_unit_test(aligns_the_address_and_not_the_offset),
        cmocka_unit_test(holds_a_million_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
