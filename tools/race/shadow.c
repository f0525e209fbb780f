/* Each 8-byte word has a few cells, and a cell is one access and the bytes that it touched. The
 * words of a line share their cells until an access covers only part of it, so memory that is
 * accessed in long runs costs little. A word always has room for two accesses, and for more while
 * an allowance lasts; then the oldest gives way. */
#include "tools/race/shadow.h"

#include "tools/record/array.h"
#include "tools/record/findings.h"
#include "tools/record/hash.h"

#include <search.h>

enum {
    WORD = 8,
    LINE = 256,
    WORDS = LINE / WORD,
    CHUNK = 2 << 20,
    RECENT_CHUNKS = 1024,
    FEWEST_CELLS = 2,
    MOST_CELLS = 32,
    ALLOWANCE = 4 << 20,

    /* A cell, from its low end. When a field runs out, all is forgotten and an era begins. */
    MASK_BITS = 8,
    DEED_BITS = 20,
    TIME_BITS = 36,
    MOST_DEEDS = 1 << 18,
    BYTES = (1 << MASK_BITS) - 1
};

/* The address of its cells, or 0. The low bits tell whether it is split, and how often it has
 * doubled. */
typedef uintptr_t line;
enum { IS_SPLIT = 1, DOUBLING = 2, TAGS = 15 };

struct chunk {
    uintptr_t number;
    line lines[CHUNK / LINE];
};

struct known_deed {
    struct sh_deed deed;
    uint32_t number;
};

struct sh_shadow {
    void *chunks, *known_deeds; /* for tsearch */
    struct chunk *recent[RECENT_CHUNKS];
    struct known_deed recent_deeds[256];
    struct sh_deed *deeds;
    size_t deed_count, deed_capacity;
    size_t bytes, allowance_used;
    uint64_t era, high_time; /* the second is what cells leave out of their times */
};

/* Lines */

static uint64_t *cells_of(line tagged)
{
    return (uint64_t *)(tagged & ~(uintptr_t)TAGS);
}

static size_t ways_of(line tagged)
{
    return (size_t)FEWEST_CELLS << (tagged & TAGS) / DOUBLING;
}

static size_t words_of(line tagged)
{
    return tagged & IS_SPLIT ? WORDS : 1;
}

static void account(struct sh_shadow *shadow, line tagged, size_t sign)
{
    shadow->bytes += sign * words_of(tagged) * ways_of(tagged) * WORD;
    shadow->allowance_used += sign * words_of(tagged) * (ways_of(tagged) - FEWEST_CELLS) * WORD;
}

static void reshape(struct sh_shadow *shadow, line *place, uintptr_t tags)
{
    _Static_assert(_Alignof(max_align_t) > TAGS, "allocations leave room for the tags");
    line old = *place, new = (uintptr_t)sh_alloc(words_of(tags) * ways_of(tags), WORD) | tags;
    for (size_t word = 0; old && word < words_of(new); word++)
        memcpy(cells_of(new) + word * ways_of(new),
               cells_of(old) + word % words_of(old) * ways_of(old), ways_of(old) * WORD);
    if (old)
        account(shadow, old, (size_t)-1);
    account(shadow, new, 1);
    free(cells_of(old));
    *place = new;
}

static void join_if_alike(struct sh_shadow *shadow, line *place)
{
    size_t ways = ways_of(*place);
    if (memcmp(cells_of(*place), cells_of(*place) + ways, (WORDS - 1) * ways * WORD) == 0)
        reshape(shadow, place, *place & TAGS & ~(uintptr_t)IS_SPLIT);
}

static int compare_chunks(const void *a, const void *b)
{
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
           (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

static void insert(void *item, void **tree, int (*compare)(const void *, const void *))
{
    if (!tsearch(item, tree, compare))
        sh_die(NULL, "no private memory for the race detector; raise the memory limit");
}

static struct chunk *chunk_at(struct sh_shadow *shadow, uintptr_t address, bool creates)
{
    uintptr_t number = address / CHUNK;
    struct chunk **recent = &shadow->recent[number % RECENT_CHUNKS];
    if (SH_LIKELY(*recent && (*recent)->number == number))
        return *recent;
    struct chunk **found = tfind(&number, &shadow->chunks, compare_chunks);
    if (found || !creates)
        return found ? *recent = *found : NULL;
    *recent = sh_alloc(1, sizeof **recent);
    (*recent)->number = number;
    insert(*recent, &shadow->chunks, compare_chunks);
    shadow->bytes += sizeof **recent;
    return *recent;
}

static void free_chunk(void *item)
{
    struct chunk *chunk = item;
    for (size_t i = 0; i < SH_LENGTH(chunk->lines); i++)
        free(cells_of(chunk->lines[i]));
    free(chunk);
}

static void begin_era(struct sh_shadow *shadow, uint64_t high_time)
{
    static _Atomic uint64_t eras;
    tdestroy(shadow->chunks, free_chunk);
    tdestroy(shadow->known_deeds, free);
    free(shadow->deeds);
    /* Deeds are numbered from 1, so that 0 is none. */
    *shadow = (struct sh_shadow){.deed_count = 1, .era = ++eras, .high_time = high_time};
}

struct sh_shadow *sh_shadow_create(void)
{
    struct sh_shadow *shadow = sh_alloc(1, sizeof *shadow);
    begin_era(shadow, 0);
    return shadow;
}

void sh_shadow_destroy(struct sh_shadow *shadow)
{
    begin_era(shadow, 0);
    free(shadow);
}

size_t sh_shadow_bytes(const struct sh_shadow *shadow)
{
    return shadow->bytes;
}

/* Cells */

static int compare_deeds(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct sh_deed));
}

static uint32_t number_of(struct sh_shadow *shadow, const struct sh_deed *deed)
{
    size_t hash = deed->site + 7U * deed->manner + 37U * deed->pe + 101U * deed->thread;
    struct known_deed *recent = &shadow->recent_deeds[hash % SH_LENGTH(shadow->recent_deeds)];
    if (recent->number && compare_deeds(recent, deed) == 0)
        return recent->number;
    struct known_deed **found = tfind(deed, &shadow->known_deeds, compare_deeds);
    if (found)
        return (*recent = **found).number;
    if (shadow->deed_count == MOST_DEEDS)
        begin_era(shadow, shadow->high_time);
    struct known_deed *known = sh_alloc(1, sizeof *known);
    *recent = *known = (struct known_deed){*deed, (uint32_t)shadow->deed_count++};
    insert(known, &shadow->known_deeds, compare_deeds);
    shadow->deeds =
        sh_array_reserve(shadow->deeds, &shadow->deed_capacity, shadow->deed_count, sizeof *deed);
    shadow->deeds[known->number] = *deed;
    return known->number;
}

static struct sh_access access_in(const struct sh_shadow *shadow, uint64_t cell)
{
    return (struct sh_access){shadow->deeds[cell >> MASK_BITS & ((1 << DEED_BITS) - 1)],
                              shadow->high_time << TIME_BITS | cell >> (MASK_BITS + DEED_BITS)};
}

/* Visits */

struct walk {
    struct sh_shadow *shadow;
    struct sh_visit *visit;
    struct sh_races *races;
    bool has_raced;
};

static struct sh_verdict judge(const struct sh_shadow *shadow, struct sh_visit *visit,
                               uint64_t cell)
{
    struct sh_access earlier = access_in(shadow, cell);
    const struct sh_deed *deed = &visit->access.deed;
    const struct sh_manner_rules *rules = &sh_manners[earlier.deed.manner];
    struct sh_verdict verdict = {.cell = cell};
    if (visit->action == SH_LET_GO) {
        verdict.is_dropped = rules->finish == SH_WHEN_LET_GO && earlier.time <= visit->access.time;
        return verdict;
    }
    bool is_ordered = sh_is_ordered(&earlier, deed, visit->clock) ||
                      (visit->second_clock && sh_is_ordered(&earlier, deed, visit->second_clock));
    verdict.races =
        visit->action != SH_OBSERVE && !is_ordered && sh_deeds_conflict(&earlier.deed, deed);
    if (visit->action == SH_CHECK_AND_REMEMBER) {
        verdict.is_dropped = sh_supersedes(deed, &earlier.deed, is_ordered);
    } else if (visit->action != SH_CHECK) {
        verdict.is_dropped = rules->writes && rules->finish == SH_ON_DELIVERY;
        visit->has_observed_bulk |= earlier.deed.is_bulk;
    }
    return verdict;
}

static uint64_t key_of_site(const struct sh_deed *deed)
{
    return (uint64_t)deed->pe << 24 | (uint64_t)deed->site << 8 | deed->manner;
}

static void note_race(struct walk *walk, uint64_t cell, uintptr_t address)
{
    const struct sh_access *later = &walk->visit->access;
    struct sh_access earlier = access_in(walk->shadow, cell);
    struct sh_races *races = walk->races;
    walk->has_raced = true;
    if (races->count == SH_LENGTH(races->list) ||
        sh_finding_is_repeated(
            sh_hash_mix(sh_hash_mix(0, key_of_site(&earlier.deed)), key_of_site(&later->deed))))
        return;
    struct sh_access issue = {
        {.pe = earlier.deed.pe, .thread = earlier.deed.thread, .manner = SH_READ}, earlier.time};
    races->list[races->count++] = (struct sh_race){
        earlier, *later, address, sh_is_ordered(&issue, &later->deed, walk->visit->clock)};
}

/* Returns false if the access is to be remembered, and finds no room. */
SH_INLINE bool visit_word(struct walk *walk, uint64_t *cells, size_t ways, uintptr_t word,
                          uint64_t mask)
{
    struct sh_visit *visit = walk->visit;
    uint64_t *room = NULL;
    for (uint64_t *cell = cells; cell < cells + ways; cell++) {
        uint64_t access = *cell & ~(uint64_t)BYTES;
        if (*cell & mask) {
            struct sh_verdict *verdict =
                &visit->verdicts[(access * UINT64_C(0x9e3779b97f4a7c15) >> 32) %
                                 SH_LENGTH(visit->verdicts)];
            if (SH_UNLIKELY(verdict->cell != access))
                *verdict = judge(walk->shadow, visit, access);
            if (SH_UNLIKELY(verdict->races) && !walk->has_raced)
                note_race(walk, access, word + (unsigned)__builtin_ctzll(*cell & mask));
            if (verdict->is_dropped)
                *cell = *cell & BYTES & ~mask ? *cell & ~mask : 0;
        }
        if (*cell ? access == visit->cell : !room)
            room = cell;
    }
    if (visit->action != SH_CHECK_AND_REMEMBER)
        return true;
    if (room)
        *room |= visit->cell | mask;
    return room;
}

static void make_room(struct sh_shadow *shadow, line *place, size_t word)
{
    size_t ways = ways_of(*place);
    if (ways < MOST_CELLS && shadow->allowance_used < ALLOWANCE) {
        reshape(shadow, place, (*place & TAGS) + DOUBLING);
        return;
    }
    uint64_t *cells = cells_of(*place) + word * ways, *oldest = cells;
    for (size_t i = 1; i < ways; i++)
        oldest = cells[i] < *oldest ? &cells[i] : oldest;
    *oldest = 0;
}

/* How many of the `most` words after that of `cells` have the same cells. */
static size_t count_alike(const uint64_t *cells, size_t ways, size_t most)
{
    size_t same = 0;
    while (same < most * ways && cells[same] == cells[same + ways])
        same++;
    return same >> __builtin_ctzll(ways);
}

/* Returns the bytes that it has dealt with: those of one word, or of a run of words that are alike.
 */
static size_t visit_words(struct walk *walk, line *place, struct sh_range bytes)
{
    size_t index = bytes.start % LINE / WORD, lead = bytes.start % WORD, ways = ways_of(*place);
    size_t size = sh_min(sh_range_size(bytes), WORD - lead);
    size_t alike = size == WORD ? count_alike(cells_of(*place) + index * ways, ways,
                                              sh_range_size(bytes) / WORD - 1)
                                : 0;
    while (!visit_word(walk, cells_of(*place) + index * ways, ways, bytes.start - lead,
                       ((UINT64_C(1) << size) - 1) << lead)) {
        make_room(walk->shadow, place, index);
        ways = ways_of(*place);
    }
    uint64_t *cells = cells_of(*place) + index * ways;
    for (size_t i = 0; i < alike * ways; i++)
        cells[ways + i] = cells[i & (ways - 1)];
    return size + alike * WORD;
}

static void visit_line(struct walk *walk, line *place, struct sh_range bytes)
{
    bool is_whole = bytes.end - bytes.start == LINE;
    if (!*place || (!is_whole && !(*place & IS_SPLIT)))
        reshape(walk->shadow, place, (*place & TAGS) | (is_whole ? 0 : IS_SPLIT));
    if (!(*place & IS_SPLIT)) {
        while (!visit_word(walk, cells_of(*place), ways_of(*place), bytes.start, BYTES))
            make_room(walk->shadow, place, 0);
        return;
    }
    while (bytes.start < bytes.end)
        bytes.start += visit_words(walk, place, bytes);
    if (is_whole && sh_manners[walk->visit->access.deed.manner].writes)
        join_if_alike(walk->shadow, place);
}

/* False for an access of an era that is over. */
static bool prepare(struct sh_shadow *shadow, struct sh_visit *visit)
{
    uint64_t high_time = visit->access.time >> TIME_BITS;
    if (high_time < shadow->high_time)
        return false;
    if (high_time > shadow->high_time)
        begin_era(shadow, high_time);
    if (visit->action == SH_CHECK_AND_REMEMBER)
        visit->cell = (visit->access.time << DEED_BITS | number_of(shadow, &visit->access.deed))
                      << MASK_BITS;
    visit->era = shadow->era;
    memset(visit->verdicts, 0, sizeof visit->verdicts);
    return true;
}

void sh_shadow_visit(struct sh_shadow *shadow, struct sh_visit *visit, struct sh_range bytes,
                     struct sh_races *races)
{
    if (visit->era != shadow->era && !prepare(shadow, visit))
        return;
    struct walk walk = {shadow, visit, races, false};
    bool remembers = visit->action == SH_CHECK_AND_REMEMBER;
    for (uintptr_t at = bytes.start, next; at < bytes.end; at = next) {
        struct chunk *chunk = chunk_at(shadow, at, remembers);
        next = sh_min(sh_round_up(at + 1, chunk ? LINE : CHUNK), bytes.end);
        line *place = chunk ? &chunk->lines[at % CHUNK / LINE] : NULL;
        if (place && (*place || remembers))
            visit_line(&walk, place, (struct sh_range){at, next});
    }
}

void sh_shadow_prefetch(const struct sh_shadow *shadow, uintptr_t address, bool is_near)
{
    const struct chunk *chunk = shadow->recent[address / CHUNK % RECENT_CHUNKS];
    if (!chunk)
        return;
    const line *place = &chunk->lines[address % CHUNK / LINE];
    if (!is_near)
        __builtin_prefetch(place);
    else if (*place & IS_SPLIT)
        __builtin_prefetch(cells_of(*place) + address % LINE / WORD * ways_of(*place), 1);
}
