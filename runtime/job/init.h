/* Init and finalize, which nest and repeat. */
#ifndef SH_RUNTIME_JOB_INIT_H
#define SH_RUNTIME_JOB_INIT_H

void sh_init(const char *routine);
void sh_finalize(const char *routine);

#endif
