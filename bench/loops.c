/* Loops whose iterations wait for other PEs, each in three forms: plain, under shmemx_forall, and
 * aggregated by hand. The first two share their bodies. Every PE runs the loop on random PEs' data.
 * A kernel's number is a PE's iterations, a power of two, and its sample is the time of one. */
#include "bulk.h"
#include "kernels.h"

#include <shmemx.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_WORDS = 1 << 20, HOPS = 4, LISTS = 1024, PASSES = 5 };

struct entry {
    uint64_t key, value; /* no key is 0, which marks a free entry */
};

struct data {
    size_t count;
    uint64_t *keys, *queries, *answers; /* private: one for each iteration */

    uint64_t *table;
    uint64_t *lengths, *lists;
    size_t list_room;
    struct entry *entries;
    size_t entry_mask;

    struct bulk bulk;
};

/* One to one, and 0 only for 0. */
static uint64_t mix(uint64_t n)
{
    n = (n ^ n >> 31) * 0x9e3779b97f4a7c15;
    n = (n ^ n >> 29) * 0xd1342543de82ef95;
    return n ^ n >> 32;
}

static uint64_t nth_key(int pe, size_t n)
{
    return mix((uint64_t)(pe + 1) << 40 | n);
}

/* A key's upper half chooses the PE, and its lower half the place there. */
static inline int owner(uint64_t key)
{
    return (int)((key >> 32) * (uint64_t)processes >> 32);
}

static size_t round_length(const struct data *data, size_t first)
{
    return data->count - first < ROUND ? data->count - first : ROUND;
}

/* One round of questions to the keys' owners, and one of answers. `answers` may be `keys`. */
static inline void ask_owners(struct data *data, uint64_t *answers, const uint64_t *keys,
                              size_t count, uint64_t (*answer)(const struct data *, uint64_t))
{
    struct bulk *bulk = &data->bulk;
    for (size_t i = 0; i < count; i++)
        *bulk->out[owner(keys[i])]++ = keys[i];
    bulk_trade(bulk);
    for (int pe = 0; pe < processes; pe++) {
        uint64_t *out = bulk->out[pe];
        for (const uint64_t *key = bulk->in[pe], *end = bulk->in_end[pe]; key < end; key++)
            *out++ = answer(data, *key);
        bulk->out[pe] = out;
    }
    bulk_trade(bulk);
    for (size_t i = 0; i < count; i++)
        answers[i] = *bulk->in[owner(keys[i])]++;
}

/* Gather and chase. Each word of the table is the key of another. */

static uint64_t table_word(int pe, size_t word)
{
    return nth_key(processes + pe, word);
}

static inline uint64_t follow(const struct data *data, uint64_t key)
{
    return shmem_uint64_g(&data->table[key % TABLE_WORDS], owner(key));
}

static inline uint64_t follow_here(const struct data *data, uint64_t key)
{
    return data->table[key % TABLE_WORDS];
}

static inline void gather_one(size_t i, void *argument)
{
    const struct data *data = argument;
    data->answers[i] = follow(data, data->keys[i]);
}

static inline void chase_one(size_t i, void *argument)
{
    const struct data *data = argument;
    uint64_t key = data->keys[i];
    for (int hop = 0; hop < HOPS; hop++)
        key = follow(data, key);
    data->answers[i] = key;
}

static void follow_by_hand(struct data *data, int hops)
{
    for (size_t first = 0; first < data->count; first += ROUND)
        for (int hop = 0; hop < hops; hop++)
            ask_owners(data, data->answers + first, (hop ? data->answers : data->keys) + first,
                       round_length(data, first), follow_here);
}

static void check_followed(const struct data *data, int hops)
{
    for (size_t i = 0; i < data->count; i++) {
        uint64_t key = data->keys[i];
        for (int hop = 0; hop < hops; hop++)
            key = table_word(owner(key), key % TABLE_WORDS);
        require(data->answers[i] == key);
    }
}

static void gather_by_hand(struct data *data)
{
    follow_by_hand(data, 1);
}

static void chase_by_hand(struct data *data)
{
    follow_by_hand(data, HOPS);
}

static void check_gather(const struct data *data)
{
    check_followed(data, 1);
}

static void check_chase(const struct data *data)
{
    check_followed(data, HOPS);
}

/* Append: a fetch-add reserves a place in one of the owner's lists, and a put fills it. */

static inline uint64_t *place_in_list(const struct data *data, uint64_t key, uint64_t position)
{
    if (position >= data->list_room)
        require(false);
    return &data->lists[key % LISTS * data->list_room + position];
}

static inline void append_one(size_t i, void *argument)
{
    const struct data *data = argument;
    uint64_t key = data->keys[i];
    uint64_t position = shmem_uint64_atomic_fetch_add(&data->lengths[key % LISTS], 1, owner(key));
    shmem_uint64_p(place_in_list(data, key, position), key, owner(key));
}

/* The owner does both, so no answer travels. */
static void append_by_hand(struct data *data)
{
    struct bulk *bulk = &data->bulk;
    for (size_t first = 0; first < data->count; first += ROUND) {
        for (size_t i = first, end = first + round_length(data, first); i < end; i++)
            *bulk->out[owner(data->keys[i])]++ = data->keys[i];
        bulk_trade(bulk);
        for (int pe = 0; pe < processes; pe++)
            for (const uint64_t *key = bulk->in[pe], *end = bulk->in_end[pe]; key < end; key++)
                *place_in_list(data, *key, data->lengths[*key % LISTS]++) = *key;
    }
}

/* Each key is in its own list, and a sum over this PE's lists is that over the keys that it owns.
 */
static void check_append(const struct data *data)
{
    uint64_t balance = 0;
    for (size_t list = 0; list < LISTS; list++)
        for (size_t position = 0; position < data->lengths[list]; position++) {
            uint64_t key = *place_in_list(data, list, position);
            require(key != 0 && key % LISTS == list);
            balance += mix(key);
        }
    for (int pe = 0; pe < processes; pe++)
        for (size_t n = 0; n < data->count; n++)
            balance -= owner(nth_key(pe, n)) == me ? mix(nth_key(pe, n)) : 0;
    require(balance == 0);
}

/* A hash table with linear probing, which ends half full. Each PE inserts its keys, and then looks
 * up as many: in turn one that the next PE inserted, and one that none did. */

static uint64_t nth_query(size_t n, size_t count)
{
    return nth_key((me + 1) % processes, n % 2 ? count + n : n);
}

static inline uint64_t value_of(uint64_t key)
{
    return ~key;
}

static inline void insert_one(size_t i, void *argument)
{
    const struct data *data = argument;
    uint64_t key = data->keys[i];
    size_t at = key & data->entry_mask;
    while (shmem_uint64_atomic_compare_swap(&data->entries[at].key, 0, key, owner(key)) != 0)
        at = (at + 1) & data->entry_mask;
    shmem_uint64_p(&data->entries[at].value, value_of(key), owner(key));
}

static inline void look_up_one(size_t i, void *argument)
{
    const struct data *data = argument;
    uint64_t key = data->queries[i];
    struct entry entry;
    size_t at = key;
    do
        shmem_getmem(&entry, &data->entries[at++ & data->entry_mask], sizeof entry, owner(key));
    while (entry.key != key && entry.key != 0);
    data->answers[i] = entry.value;
}

/* The key's entry, or the free one that it would take. */
static inline struct entry *entry_here(const struct data *data, uint64_t key)
{
    size_t at = key & data->entry_mask;
    while (data->entries[at].key != key && data->entries[at].key != 0)
        at = (at + 1) & data->entry_mask;
    return &data->entries[at];
}

static inline uint64_t value_here(const struct data *data, uint64_t key)
{
    return entry_here(data, key)->value;
}

/* The owner probes, so an insert needs no answer and a look-up just one. */
static void hash_by_hand(struct data *data)
{
    struct bulk *bulk = &data->bulk;
    for (size_t first = 0; first < data->count; first += ROUND) {
        for (size_t i = first, end = first + round_length(data, first); i < end; i++) {
            uint64_t key = data->keys[i], **out = &bulk->out[owner(key)];
            *(*out)++ = key;
            *(*out)++ = value_of(key);
        }
        bulk_trade(bulk);
        for (int pe = 0; pe < processes; pe++)
            for (const uint64_t *in = bulk->in[pe], *end = bulk->in_end[pe]; in < end; in += 2)
                *entry_here(data, in[0]) = (struct entry){in[0], in[1]};
    }
    for (size_t first = 0; first < data->count; first += ROUND)
        ask_owners(data, data->answers + first, data->queries + first, round_length(data, first),
                   value_here);
}

static void check_hash(const struct data *data)
{
    for (size_t i = 0; i < data->count; i++)
        require(data->answers[i] == (i % 2 ? 0 : value_of(data->queries[i])));
    for (int pe = 0; pe < processes; pe++)
        for (size_t n = 0; n < data->count; n++) {
            uint64_t key = nth_key(pe, n);
            require(owner(key) != me || value_here(data, key) == value_of(key));
        }
}

static struct data new_data(size_t count)
{
    require(count >= 64 && (count & (count - 1)) == 0);
    struct data data = {
        .count = count, .list_room = 2 * count / LISTS + 33, .entry_mask = 2 * count - 1};
    data.keys = malloc(3 * count * sizeof *data.keys);
    data.table = shmem_malloc(TABLE_WORDS * sizeof *data.table);
    data.lengths = shmem_malloc(LISTS * sizeof *data.lengths);
    data.lists = shmem_malloc(LISTS * data.list_room * sizeof *data.lists);
    data.entries = shmem_malloc(2 * count * sizeof *data.entries);
    require(data.keys && data.table && data.lengths && data.lists && data.entries);
    data.queries = data.keys + count;
    data.answers = data.queries + count;
    data.bulk = bulk_open();
    for (size_t i = 0; i < count; i++) {
        data.keys[i] = nth_key(me, i);
        data.queries[i] = nth_query(i, count);
    }
    for (size_t i = 0; i < TABLE_WORDS; i++)
        data.table[i] = table_word(me, i);
    return data;
}

/* So that no pass is checked against the results of an earlier one. */
static void clear_results(const struct data *data)
{
    memset(data->answers, 1, data->count * sizeof *data->answers);
    memset(data->lengths, 0, LISTS * sizeof *data->lengths);
    memset(data->lists, 0, LISTS * data->list_room * sizeof *data->lists);
    memset(data->entries, 0, 2 * data->count * sizeof *data->entries);
}

static void free_data(struct data *data)
{
    bulk_close(&data->bulk);
    shmem_free(data->entries);
    shmem_free(data->lists);
    shmem_free(data->lengths);
    shmem_free(data->table);
    free(data->keys);
}

/* The first pass, which makes connections and faults pages in, does not count. */
static double time_loop(size_t count, void (*loop)(struct data *),
                        void (*check)(const struct data *))
{
    struct data data = new_data(count);
    double times[1 + PASSES];
    for (int pass = 0; pass <= PASSES; pass++) {
        clear_results(&data);
        shmem_barrier_all();
        double start = nanoseconds();
        loop(&data);
        shmem_barrier_all();
        times[pass] = nanoseconds() - start;
        check(&data);
    }
    free_data(&data);
    return median(times + 1, PASSES) / (double)count;
}

/* The compiler inlines the body here, as if it had been written in place. */
static inline void plain_loop(size_t count, void (*body)(size_t, void *), void *argument)
{
    for (size_t i = 0; i < count; i++)
        body(i, argument);
}

#define LOOPS(form, each)                        \
    static void gather_##form(struct data *data) \
    {                                            \
        each(data->count, gather_one, data);     \
    }                                            \
    static void chase_##form(struct data *data)  \
    {                                            \
        each(data->count, chase_one, data);      \
    }                                            \
    static void append_##form(struct data *data) \
    {                                            \
        each(data->count, append_one, data);     \
    }                                            \
    static void hash_##form(struct data *data)   \
    {                                            \
        each(data->count, insert_one, data);     \
        shmem_barrier_all();                     \
        each(data->count, look_up_one, data);    \
    }
LOOPS(plain, plain_loop)
LOOPS(forall, shmemx_forall)

#define FORMS(X, work) X(work, plain) X(work, forall) X(work, by_hand)
#define KERNELS(X) FORMS(X, gather) FORMS(X, chase) FORMS(X, append) FORMS(X, hash)

#define TIMED(work, form)                                     \
    static double time_##work##_##form(size_t count)          \
    {                                                         \
        return time_loop(count, work##_##form, check_##work); \
    }
KERNELS(TIMED)

#define LISTED(work, form) {#work "_" #form, .once = time_##work##_##form, .has_distance = true},
const struct kernel loop_kernels[] = {KERNELS(LISTED){0}};
