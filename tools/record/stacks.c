/* Unwinding takes a microsecond or two. So each thread remembers where in its stack it found the
 * return addresses, and next time only looks whether they are still there. */
#include "tools/record/stacks.h"

#include "base/cpu.h"
#include "tools/record/symbols.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum {
    SET_BITS = 9,
    WAYS = 8,           /* for the callers of one wrapper, whose frames are often equally large */
    MOST_STACKS = 16384 /* beyond these, as under recursion, only the innermost frame counts */
};

struct sighting {
    const void *caller;
    const uintptr_t *base;
    const struct sh_stack *stack;
    uint32_t words[SH_STACK_FRAMES]; /* how far from `base` each return address lay */
};

struct memory {
    struct sighting sets[1 << SET_BITS][WAYS];
    unsigned turn;
};

static _Thread_local struct memory *own_memory __attribute__((tls_model("initial-exec")));
static pthread_key_t ending_key;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *stacks;
static size_t stack_count;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct sh_stack));
}

static const struct sh_stack *record_of(struct sh_stack stack)
{
    pthread_mutex_lock(&lock);
    if (stack_count >= MOST_STACKS && !tfind(&stack, &stacks, compare))
        stack = (struct sh_stack){{stack.frames[0]}};
    struct sh_stack **known = tfind(&stack, &stacks, compare);
    struct sh_stack *record = known ? *known : sh_alloc(1, sizeof *record);
    if (!known) {
        *record = stack;
        tsearch(record, &stacks, compare); /* without memory it is only not found again */
        stack_count++;
    }
    pthread_mutex_unlock(&lock);
    return record;
}

/* These two read other functions' frames. */
#define UNCHECKED __attribute__((no_sanitize("address")))

struct walk {
    struct sighting *sighting;
    struct sh_stack stack;
    size_t depth;
    const uintptr_t *callee_frame;
};

UNCHECKED static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    int is_interrupted; /* by a signal, whose handler may be on another stack */
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    const uintptr_t *word = (const uintptr_t *)_Unwind_GetCFA(context),
                    *lowest = walk->callee_frame;
    walk->callee_frame = word;
    if (!walk->depth) {
        walk->depth = address == (uintptr_t)walk->sighting->caller;
        return _URC_NO_REASON;
    }
    if (!address || is_interrupted)
        return _URC_END_OF_STACK;
    do /* the callee has saved it somewhere in its frame */
        word--;
    while (word >= lowest && *word != address);
    size_t distance = (size_t)(word - walk->sighting->base);
    if (word < lowest || distance > UINT32_MAX)
        return _URC_END_OF_STACK;
    walk->sighting->words[walk->depth] = (uint32_t)distance;
    walk->stack.frames[walk->depth++] = (const void *)address;
    return walk->depth < SH_STACK_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

UNCHECKED static bool still_holds(const struct sighting *sighting)
{
    const void *const *frames = sighting->stack->frames;
    for (size_t i = 1; i < SH_STACK_FRAMES && frames[i]; i++)
        if (sighting->base[sighting->words[i]] != (uintptr_t)frames[i])
            return false;
    return true;
}

static void forget(void *memory)
{
    own_memory = NULL;
    free(memory);
}

static void create_key(void)
{
    if (pthread_key_create(&ending_key, forget) != 0)
        sh_die(NULL, "the tools need a thread-specific key, and none is left");
}

static struct sighting *set_of(const void *caller, const uintptr_t *base)
{
    uint64_t hash = ((uintptr_t)caller + 3 * (uintptr_t)base) * UINT64_C(0x9e3779b97f4a7c15);
    return own_memory->sets[hash >> (64 - SET_BITS)];
}

__attribute__((noinline)) static const struct sh_stack *unwind(const void *caller,
                                                               const uintptr_t *base)
{
    if (!own_memory) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, create_key);
        own_memory = sh_alloc(1, sizeof *own_memory);
        pthread_setspecific(ending_key, own_memory);
    }
    struct sighting sighting = {.caller = caller, .base = base};
    struct walk walk = {.sighting = &sighting, .stack = {{caller}}};
    _Unwind_Backtrace(visit, &walk);
    sighting.stack = record_of(walk.stack);
    struct sighting *set = set_of(caller, base);
    size_t way = 0;
    while (way < WAYS && set[way].stack)
        way++;
    set[way < WAYS ? way : own_memory->turn++ % WAYS] = sighting;
    return sighting.stack;
}

const struct sh_stack *sh_stack_from(const void *caller)
{
    const uintptr_t *base = __builtin_frame_address(0);
    if (SH_LIKELY(own_memory)) {
        const struct sighting *set = set_of(caller, base);
        for (size_t way = 0; way < WAYS && set[way].stack; way++)
            if (set[way].caller == caller && set[way].base == base && still_holds(&set[way]))
                return set[way].stack;
    }
    return unwind(caller, base);
}

struct sh_text sh_stack_text(const struct sh_stack *stack)
{
    struct sh_text text = {""};
    for (size_t i = 0; stack && i < SH_STACK_FRAMES && stack->frames[i]; i++)
        if (!sh_add_functions(&text, stack->frames[i]))
            break;
    char *last = strrchr(text.text, '\n');
    if (last)
        last[1] = '\0'; /* a line that did not fit */
    return last == strchr(text.text, '\n') ? (struct sh_text){""} : text;
}
