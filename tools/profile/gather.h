/* Bringing the PEs' profiles together, and having them written. */
#ifndef SH_TOOLS_PROFILE_GATHER_H
#define SH_TOOLS_PROFILE_GATHER_H

#include "tools/profile/data.h"

/* Takes a part of the area. */
void sh_gather_connect(void);

/* After init: stops the job now if PE 0 will not be able to write the profile. */
void sh_gather_choose_path(void);

/* This PE's part, once between an init and its end. PE `writer` reads all the others' profiles.
 * Unless the job has finalized, neither side waits long for a PE that is silent. Returns whether
 * this PE has written the files. */
bool sh_gather(int writer, enum sh_ending ending);

#endif
