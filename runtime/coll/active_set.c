#include "runtime/coll/active_set.h"

#include "base/machine.h"
#include "base/wait.h"
#include "runtime/coll/pool.h"
#include "runtime/transfer.h"

static struct sh_scratch *scratches;
static struct sh_active_set sets[SH_ACTIVE_SET_SLOTS];
static struct sh_pool kept, borrowed;

_Static_assert((int)SH_KEPT_SETS < SH_SET_DIRECTORY_SIZE, "a search ends at an empty entry");
_Atomic(struct sh_active_set *) sh_set_directory[SH_SET_DIRECTORY_SIZE];

static void keep(struct sh_active_set *set)
{
    /* The exchange publishes the key to threads that are searching. */
    for (size_t i = sh_set_home(set->key);; i = (i + 1) % SH_SET_DIRECTORY_SIZE)
        if (atomic_compare_exchange_strong(&sh_set_directory[i], &(struct sh_active_set *){NULL},
                                           set))
            return;
}

void sh_active_sets_start(struct sh_scratch *scratch)
{
    scratches = scratch;
    kept = (struct sh_pool){.slots = SH_KEPT_SETS};
    borrowed = (struct sh_pool){.slots = SH_BORROWED_SETS};
}

void sh_active_sets_stop(void)
{
    for (int i = 0; i < SH_SET_DIRECTORY_SIZE; i++) {
        struct sh_active_set *set = atomic_exchange(&sh_set_directory[i], NULL);
        if (set)
            sh_comm_close(&set->comm);
    }
}

/* A vote travels in one word of pSync: word r hears from the child 2^r ranks ahead in a binomial
 * tree. The tag tells a vote from SHMEM_SYNC_VALUE, and from most uninitialised memory. */
enum { FROM_PARENT = 31, PSYNC_WORDS = 32, VOTE_BITS = 56, VOTE_TAG = 0xa5, HEARD = 1 };
enum { CHECK_EVERY_NS = 1000000000, PATIENCE = 3 };
_Static_assert((int)SH_KEPT_SETS <= VOTE_BITS && (int)SH_BORROWED_SETS <= VOTE_BITS &&
                   PSYNC_WORDS <= SHMEM_BARRIER_SYNC_SIZE && sizeof(long) == sizeof(uint64_t),
               "a vote fits pSync");

struct ballot {
    const char *routine;
    struct sh_group members;
    long *psync;
};

static void send_vote(const struct ballot *ballot, int rank, int word, uint64_t vote)
{
    struct sh_atomic set = {.op = SH_ATOMIC_SET,
                            .width = sizeof(long),
                            .value = (uint64_t)VOTE_TAG << VOTE_BITS | vote};
    sh_notify(ballot->routine, &ballot->psync[word], set, sh_pe_set_at(&ballot->members.pes, rank));
}

/* Whether the word holds a vote, and which. Acquires the sender's clearing of its scratch. */
static bool read_vote(const long *word, uint64_t *vote)
{
    uint64_t found = (uint64_t)__atomic_load_n(word, __ATOMIC_ACQUIRE);
    *vote = found & ((UINT64_C(1) << VOTE_BITS) - 1);
    return found >> VOTE_BITS == VOTE_TAG;
}

static uint64_t hear_child(const struct ballot *ballot, int rank, int word)
{
    struct sh_wait wait = sh_wait_for(ballot->routine, sh_pe_set_at(&ballot->members.pes, rank));
    uint64_t vote;
    while (!read_vote(&ballot->psync[word], &vote))
        sh_wait_pause(&wait);
    __atomic_store_n(&ballot->psync[word], HEARD, __ATOMIC_RELAXED);
    return vote;
}

static void answer_child(const struct ballot *ballot, int rank, int word, uint64_t result)
{
    send_vote(ballot, rank, FROM_PARENT, result);
    /* Fails if the child has already cast its next vote. */
    __atomic_compare_exchange_n(&ballot->psync[word], &(long){HEARD}, SHMEM_SYNC_VALUE, false,
                                __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

/* Until the answer is sent, the parent's word holds the vote or HEARD. If it is found empty time
 * after time, the program has filled that pSync too late, and no answer will come. */
static uint64_t ask_parent(const struct ballot *ballot, int rank, int word, uint64_t vote)
{
    int pe = sh_pe_set_at(&ballot->members.pes, rank), found_empty = 0;
    struct sh_atomic fetch = {.op = SH_ATOMIC_FETCH, .width = sizeof(long)};
    struct sh_wait wait = sh_wait_for(ballot->routine, pe);
    send_vote(ballot, rank, word, vote);
    for (uint64_t checked = sh_now_ns(); !read_vote(&ballot->psync[FROM_PARENT], &vote);) {
        if (found_empty == PATIENCE)
            sh_die(ballot->routine,
                   "PE %d overwrote its pSync after this PE had begun to use it; put a barrier "
                   "between filling pSync and its first use",
                   pe);
        sh_wait_pause(&wait);
        if (sh_now_ns() - checked < CHECK_EVERY_NS)
            continue;
        found_empty += sh_fetch(ballot->routine, &sh_runtime_context, &ballot->psync[word], fetch,
                                pe) == SHMEM_SYNC_VALUE;
        checked = sh_now_ns();
    }
    /* The parent writes here again only after this PE's next vote, which releases this. */
    __atomic_store_n(&ballot->psync[FROM_PARENT], SHMEM_SYNC_VALUE, __ATOMIC_RELAXED);
    return vote;
}

static void merge_votes(void *state, uint64_t *vote, size_t count)
{
    (void)count; /* these pools have one word */
    const struct ballot *ballot = state;
    int rank = ballot->members.rank, size = ballot->members.pes.size, round = 0;
    for (; !(rank >> round & 1) && 1 << round < size - rank; round++)
        *vote |= hear_child(ballot, rank + (1 << round), round);
    if (rank != 0)
        *vote = ask_parent(ballot, rank & (rank - 1), __builtin_ctz((unsigned)rank), *vote);
    while (round-- > 0)
        answer_child(ballot, rank + (1 << round), round, *vote);
}

static struct sh_group members_of(const char *routine, struct sh_set_key key)
{
    const struct sh_job *job = &sh_state.job;
    int shift = key.size == 1 ? 0 : key.log_stride;
    if (key.start < 0 || shift < 0 || key.size < 1 || shift > 30 ||
        key.start + ((int64_t)(key.size - 1) << shift) >= job->npes)
        sh_die(routine,
               "PE_start %d, logPE_stride %d and PE_size %d are not an active set; its members "
               "must lie within PEs 0 to %d",
               key.start, key.log_stride, key.size, job->npes - 1);
    int stride = 1 << shift, offset = job->me - key.start;
    if (offset < 0 || offset % stride != 0 || offset / stride >= key.size)
        sh_die(routine,
               "this PE is not in the active set of PE_start %d, logPE_stride %d and PE_size %d; "
               "only members may call",
               key.start, key.log_stride, key.size);
    return (struct sh_group){{key.start, stride, key.size, NULL}, offset / stride};
}

struct sh_comm *sh_active_set_open(const char *routine, int start, int log_stride, int size,
                                   long *psync)
{
    struct sh_set_key key = {start, log_stride, size, psync};
    sh_require_init(routine);
    sh_refuse_in_iteration(routine);
    struct ballot ballot = {routine, members_of(routine, key), key.psync};
    struct sh_place place = {0};
    if (size > 1) /* a lone member votes without pSync */
        place = sh_require_symmetric(routine, key.psync, PSYNC_WORDS * sizeof(long));
    struct sh_voters voters = {merge_votes, &ballot, place.offset + (uint64_t)key.start};

    int slot = sh_pool_take(&kept, voters, true);
    while (slot == SH_NO_SLOT) {
        /* Borrowers give their slots back soon: all their members have already arrived. */
        int spare = sh_pool_take(&borrowed, voters, true);
        if (spare != SH_NO_SLOT)
            slot = SH_KEPT_SETS + spare;
    }
    struct sh_active_set *set = &sets[slot];
    sh_comm_open(&set->comm, ballot.members, &scratches[slot]);
    set->key = key;
    set->is_borrowed = slot >= SH_KEPT_SETS;
    if (!set->is_borrowed)
        keep(set);
    return &set->comm;
}

void sh_active_set_give_back(struct sh_active_set *set)
{
    sh_comm_close(&set->comm);
    sh_pool_give_back(&borrowed, (int)(set - &sets[SH_KEPT_SETS]));
}
