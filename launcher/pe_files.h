/* The files of --output-filename, laid out as by Open MPI 4: FOLDER/1/rank.N/stdout and stderr. */
#ifndef SH_LAUNCHER_PE_FILES_H
#define SH_LAUNCHER_PE_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Makes empty files for `npes` PEs, or ends oshrun. Any further PE gets its own when it writes. */
void pe_files_prepare(const char *folder, int npes);

/* `fd` is STDOUT_FILENO or STDERR_FILENO. */
void pe_files_write(int pe, int fd, const char *bytes, size_t size);

/* Returns false, having said why, if output was lost. */
bool pe_files_finish(void);

#endif
