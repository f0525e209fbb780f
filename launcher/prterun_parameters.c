#include "launcher/prterun_parameters.h"

#include <stdlib.h>

bool prterun_has_parameter(const char *name)
{
    char *variable = format_text("PRTE_MCA_%s", name);
    bool is_set = getenv(variable);
    free(variable);
    return is_set;
}

void prterun_add_parameter(struct words *command, const char *name, int value)
{
    words_add_pair(command, "--prtemca", name);
    words_add_format(command, "%d", value);
}
