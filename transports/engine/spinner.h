/* Telling a spinner: a program that sends, and then waits for its peers with plain loads. Waking
 * the progress thread for each message would cost it many round trips. So for a term, each of its
 * operations serves the network until a request has come that will bring it back.
 *
 * Any other program would lose by that. So a term follows a trial, in which the program keeps
 * falling silent until a request arrives, and lasts only while the program is faster than it was
 * then. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_SPINNER_H
#define SH_TRANSPORTS_ENGINE_SPINNER_H

#include <stdbool.h>
#include <stdint.h>

/* An operation serves for this long at most: enough for the answer of an unserved spinner. */
enum { SH_SPINNER_WAIT_NS = 300000 };

enum sh_spinner_phase { SH_SPINNER_UNSUSPECTED, SH_SPINNER_ON_TRIAL, SH_SPINNER_SERVED };

struct sh_spinner {
    enum sh_spinner_phase phase;
    unsigned operations, silences; /* in this phase */
    unsigned term;                 /* in operations; 0 unless the last trial was passed */
    unsigned pause, next_pause;    /* in silences before the next trial */
    unsigned arrivals;             /* batches of requests that no operation has followed yet */
    uint64_t noted_ns;             /* when the trial began, or the term's last operation */
    uint64_t pace_ns;              /* the time that an operation may take when served */
    uint64_t slack_ns;             /* how far the term may fall behind that pace */
};

/* `after_silence` if the progress thread has taken over since the last operation. */
void sh_spinner_note_operation(struct sh_spinner *spinner, uint64_t now, bool after_silence);

/* Whether an operation that serves may return. */
bool sh_spinner_take_arrival(struct sh_spinner *spinner);

/* The program polls by itself. */
static inline void sh_spinner_dismiss(struct sh_spinner *spinner)
{
    spinner->phase = SH_SPINNER_UNSUSPECTED;
    spinner->term = 0;
}

#endif
