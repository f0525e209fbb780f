/* The exchange of signatures, by which PEs tell each other what collective they are entering. */
#ifndef SH_TOOLS_CHECK_EXCHANGE_H
#define SH_TOOLS_CHECK_EXCHANGE_H

#include <stdbool.h>
#include <stdint.h>

/* What the members of a collective must agree on, in the order in which it is compared. */
enum sh_term {
    SH_TERM_OPERATION,
    SH_TERM_TYPE,
    SH_TERM_COUNT,
    SH_TERM_ROOT,
    SH_TERM_SHAPE,   /* strides, an alignment, or a new team's members */
    SH_TERM_ADDRESS, /* pSync, or the block to free */
    SH_TERMS
};

struct sh_signature {
    uint64_t tag; /* tells apart the collectives that threads run at once */
    uint64_t terms[SH_TERMS];
    uint64_t collected; /* elements of a collect, as far as the sender knows */
    uint32_t threaded;
    uint32_t requests;     /* the non-blocking collectives that came before it on its team */
    uint64_t acknowledged; /* signatures taken from the receiver; set on sending */
};

/* Takes a part of the area. */
void sh_exchange_start(void);
void sh_exchange_stop(void);

/* `routine` is for the message if `pe` leaves the job meanwhile. */
void sh_exchange_send(const char *routine, int pe, struct sh_signature signature);

/* Waits for the next signature from `pe` with the tag of `own`. If neither PE uses threads, they
 * must call their collectives in one order, so the next signature is returned whatever its tag. */
struct sh_signature sh_exchange_receive(const char *routine, int pe,
                                        const struct sh_signature *own);

/* Whether a signature with this tag has come from `pe`. Copies out the first, and leaves it. */
bool sh_exchange_peek(int pe, uint64_t tag, struct sh_signature *signature);

#endif
