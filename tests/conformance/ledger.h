/* Checks hundreds of routines between two barriers. Each call gets a slot of its own in a symmetric
 * area, and the ledger keeps a private image of what the area must hold in the end, untouched gaps
 * included. Every PE makes the same calls, so each knows what the others do to it. */
#ifndef CONFORMANCE_LEDGER_H
#define CONFORMANCE_LEDGER_H

#include "suite.h"

enum { AREA_BYTES = 256 << 10, SLOT_ALIGNMENT = 16, MAX_SLOTS = 2048 };

typedef union {
    unsigned char bytes[AREA_BYTES];
    long double alignment;
} area;

static struct {
    unsigned char *area;
    unsigned char *image;
    size_t used;
    size_t slots;
    size_t end[MAX_SLOTS];
    const char *routine[MAX_SLOTS];
} ledger;

/* A barrier must follow before any PE uses the area. */
static inline void open_ledger(void *symmetric)
{
    ledger.area = (unsigned char *)symmetric;
    ledger.image = (unsigned char *)malloc(AREA_BYTES);
    EXPECT(ledger.image != NULL);
    ledger.used = ledger.slots = 0;
    fill_pattern(ledger.area, AREA_BYTES, me);
    memcpy(ledger.image, ledger.area, AREA_BYTES);
}

/* A slot is followed by a gap, which shows a routine that writes too much. */
static inline unsigned char *claim_slot(const char *routine, size_t size)
{
    unsigned char *slot = ledger.area + ledger.used;
    ledger.used += (size / SLOT_ALIGNMENT + 2) * SLOT_ALIGNMENT;
    EXPECT(ledger.used <= AREA_BYTES && ledger.slots < MAX_SLOTS);
    ledger.end[ledger.slots] = ledger.used;
    ledger.routine[ledger.slots++] = routine;
    return slot;
}

static inline size_t offset_of_slot(const void *slot)
{
    return (size_t)((const unsigned char *)slot - ledger.area);
}

static inline unsigned char *image_of(const void *slot)
{
    return ledger.image + offset_of_slot(slot);
}

/* For a slot whose bytes have been checked in another way, or may be anything. */
static inline void accept_slot(const void *slot, size_t size)
{
    memcpy(image_of(slot), slot, size);
}

static inline void expect_slot_complete(size_t index)
{
    size_t start = index == 0 ? 0 : ledger.end[index - 1];
    EXPECT_OF(ledger.routine[index],
              memcmp(ledger.area + start, ledger.image + start, ledger.end[index] - start) == 0);
}

/* For a blocking routine, whose result is due when it returns. */
static inline void expect_last_slot_complete(void)
{
    expect_slot_complete(ledger.slots - 1);
}

/* Every PE's operations must be complete. */
static inline void close_ledger(void)
{
    for (size_t i = 0; i < ledger.slots; i++)
        expect_slot_complete(i);
    free(ledger.image);
}

#endif
