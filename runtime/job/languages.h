/* The output buffers of C, C++ and Fortran, for a process that ends without returning from exit. */
#ifndef SH_RUNTIME_JOB_LANGUAGES_H
#define SH_RUNTIME_JOB_LANGUAGES_H

#include <stdbool.h>

void sh_flush_c_streams(void);
void sh_flush_fortran_units(void);

/* Whether the program is linked with the library of C++ or of Fortran, whose buffers nothing but
 * their destructors is sure to find. */
bool sh_only_exit_can_flush(void);

#endif
