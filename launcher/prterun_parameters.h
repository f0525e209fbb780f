/* PRRTE's MCA parameters. */
#ifndef SH_LAUNCHER_PRTERUN_PARAMETERS_H
#define SH_LAUNCHER_PRTERUN_PARAMETERS_H

#include "launcher/support.h"

/* Whether the user has set it, by --prtemca or in the environment. */
bool prterun_has_parameter(const char *name);

void prterun_add_parameter(struct words *command, const char *name, int value);

#endif
