#include "tools/race/sites.h"

#include "tools/record/area.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"

#include <pthread.h>
#include <stdio.h>

enum { MOST_SITES = 16384, SLOTS = 2 * MOST_SITES }; /* further ones share site 0, which is empty */

/* In the area. */
static struct shown_site {
    char routine[sizeof((struct sh_site *)0)->routine];
    uint64_t frames[SH_STACK_FRAMES];
} * shown;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_site {
    const struct sh_routine *routine;
    const struct sh_stack *stack;
} known[MOST_SITES];
static _Atomic uint16_t slots[SLOTS]; /* an open hash table of numbers */
static uint16_t count = 1;

size_t sh_sites_bytes(void)
{
    return MOST_SITES * sizeof *shown;
}

static void show(uint16_t number)
{
    struct shown_site *site = &shown[number];
    if (known[number].routine)
        snprintf(site->routine, sizeof site->routine, "%s", known[number].routine->name);
    for (size_t i = 0; i < SH_STACK_FRAMES; i++)
        site->frames[i] = sh_code_number(known[number].stack->frames[i]);
}

void sh_sites_connect(void)
{
    shown = sh_area_take(MOST_SITES, sizeof *shown);
    for (uint16_t number = 1; shown && number < count; number++) /* those of earlier inits */
        show(number);
}

/* The site's own, or else a free one. */
static _Atomic uint16_t *slot_for(struct known_site site, uint16_t *number)
{
    for (size_t i = sh_hash_mix(0, (uintptr_t)site.stack);; i++) {
        /* Acquire, to see the site that the number stands for. */
        *number = atomic_load_explicit(&slots[i % SLOTS], memory_order_acquire);
        if (!*number ||
            (known[*number].stack == site.stack && known[*number].routine == site.routine))
            return &slots[i % SLOTS];
    }
}

uint16_t sh_site_number(const struct sh_routine *routine, const struct sh_stack *stack)
{
    struct known_site site = {routine, stack};
    uint16_t number;
    slot_for(site, &number);
    if (SH_LIKELY(number))
        return number;
    pthread_mutex_lock(&lock);
    _Atomic uint16_t *slot = slot_for(site, &number);
    if (!number && count < MOST_SITES) {
        number = count++;
        known[number] = site;
        show(number);
        *slot = number;
    }
    pthread_mutex_unlock(&lock);
    return number;
}

struct sh_site sh_site_of(int pe, uint16_t number)
{
    struct shown_site copy;
    sh_tools.runtime->get(&copy, &shown[number], sizeof copy, pe);
    struct sh_site site;
    memcpy(site.routine, copy.routine, sizeof site.routine);
    for (size_t i = 0; i < SH_STACK_FRAMES; i++)
        site.stack.frames[i] = sh_code_address(copy.frames[i]);
    return site;
}
