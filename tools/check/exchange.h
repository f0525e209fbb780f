/* Letters between PEs, in which they tell each other what collective they are entering. */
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

struct sh_letter {
    uint64_t topic; /* tells apart the collectives that threads run at once */
    uint64_t terms[SH_TERMS];
    uint64_t collected; /* elements of a collect, as far as the sender knows */
    uint64_t threaded;
    uint64_t acknowledged; /* letters taken from the addressee; sh_mail_send fills it in */
};

void sh_mail_start(void);
void sh_mail_stop(void);

/* `routine` is for the message if `pe` leaves the job meanwhile. */
void sh_mail_send(const char *routine, int pe, struct sh_letter letter);

/* Waits for the next letter from `pe` on the topic of `own`. If neither PE uses threads, they must
 * call their collectives in one order, so the next letter is returned whatever its topic. */
struct sh_letter sh_mail_receive(const char *routine, int pe, const struct sh_letter *own);

#endif
