/* Launchers that offer neither PMIx nor a PMI socket. Each of their tasks would quietly be PE 0 of
 * a job of its own. */
#ifndef SH_RUNTIME_JOB_FOREIGN_LAUNCHER_H
#define SH_RUNTIME_JOB_FOREIGN_LAUNCHER_H

#include <stddef.h>

/* Dies if a launcher has started this process, unless it says that it has started no other. */
void sh_foreign_launcher_refuse(const char *routine);

/* The names of the variables that tell, from index 0 on; then NULL. */
const char *sh_foreign_launcher_variable(size_t index);

#endif
