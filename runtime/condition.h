/* The wait and test families, over integers of any width and sign. */
#ifndef SH_RUNTIME_CONDITION_H
#define SH_RUNTIME_CONDITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sh_conditions {
    const char *routine;
    bool block; /* wait rather than test */
    unsigned width;
    bool is_signed;
    int cmp;
    const void *variables;
    size_t count;
    const int *excluded; /* NULL excludes none */
    const void *values;
    bool value_each; /* or the first serves all */
};

/* For a count of 1. Unless NULL, `seen` receives the value that was compared. */
bool sh_condition_one(const struct sh_conditions *conditions, uint64_t *seen);
bool sh_conditions_all(const struct sh_conditions *conditions);
/* SIZE_MAX if none holds. */
size_t sh_conditions_any(const struct sh_conditions *conditions);
size_t sh_conditions_some(const struct sh_conditions *conditions, size_t *indices);

#endif
