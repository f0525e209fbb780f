/* Starting the PEs of a one-host job. */
#ifndef SH_LAUNCHER_SPAWN_H
#define SH_LAUNCHER_SPAWN_H

#include "launcher/binding.h"
#include "launcher/options.h"

#include <sys/types.h>

/* Call before anything changes oshrun's environment, which the PEs inherit. */
void spawn_take_environment(const struct options *options);

/* Raises the limit on open files as far as the job needs and checks its working directories, or
 * ends oshrun. */
void spawn_prepare(const struct options *options);

/* Whether, after that, there are descriptors enough for the PMI server too. */
bool spawn_offers_pmi(void);

/* Returns -1 and sets errno if there can be no new process. */
pid_t spawn_pe(int pe, const struct program *program, struct binding binding);

/* Once a PE has ended: the errno with which its program failed to start, or 0. */
int spawn_error(int pe);

#endif
