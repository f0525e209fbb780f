/* The output buffers of C, C++ and Fortran, for a process that ends without returning from exit. */
#ifndef SH_RUNTIME_JOB_LANGUAGES_H
#define SH_RUNTIME_JOB_LANGUAGES_H

#include <stdbool.h>

void sh_flush_c_streams(void);
void sh_flush_fortran_units(void);

/* Whether the program has C++'s streams, which nothing but their destructors can find. */
bool sh_program_has_cxx_streams(void);

#endif
