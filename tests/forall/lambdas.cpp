// Lambdas as bodies, and exceptions in flight across a switch.
#include "scenario.h"

#include <exception>
#include <memory>
#include <vector>

static long word;

static void give_way()
{
    shmem_long_test(&word, SHMEM_CMP_EQ, -1);
}

static void captures()
{
    word = me;
    shmem_barrier_all();
    std::vector<long> found(2000);
    shmemx_forall(found.size(), [&](size_t i) { found[i] = shmem_g(&word, int(i % npes)); });
    for (size_t i = 0; i < found.size(); i++)
        EXPECT_EQUAL(found[i], i % npes);

    struct Counter {
        std::unique_ptr<size_t> calls;
        void operator()(size_t)
        {
            ++*calls;
        }
    } counter{std::unique_ptr<size_t>(new size_t(0))};
    shmemx_forall(7, counter);
    EXPECT_EQUAL(*counter.calls, 7);
    shmemx_forall(
        1, [](size_t, void *calls) { ++*static_cast<size_t *>(calls); }, counter.calls.get());
    EXPECT_EQUAL(*counter.calls, 8);
}

struct WaitsWhileUnwinding {
    ~WaitsWhileUnwinding()
    {
        give_way();
        EXPECT(std::uncaught_exception());
    }
};

static void throw_and_catch(size_t index)
{
    EXPECT(!std::uncaught_exception() && !std::current_exception());
    try {
        try {
            WaitsWhileUnwinding waits;
            throw index;
        } catch (size_t) {
            for (size_t i = 0; i <= index % 3; i++)
                give_way();
            throw;
        }
    } catch (size_t caught) {
        EXPECT_EQUAL(caught, index);
    }
}

static void exceptions()
{
    try {
        throw -1;
    } catch (int) {
        shmemx_forall(200, throw_and_catch);
        EXPECT(std::current_exception());
    }
}

static void escapes()
{
    try {
        shmemx_forall(3, [](size_t i) {
            give_way();
            throw i;
        });
    } catch (size_t) {
    }
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(captures), SCENARIO(exceptions),
                                         SCENARIO(escapes)};
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
