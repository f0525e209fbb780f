/* What this process may really use of the machine, control groups included. */
#ifndef SH_BASE_MACHINE_H
#define SH_BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* The control group's CPU quota in whole CPUs, at least 1; INT_MAX without a quota. */
int sh_machine_cpu_quota(void);

/* Bytes of physical memory, or the control group's limit where that is lower. */
size_t sh_machine_memory(void);

/* The monotonic clock. */
uint64_t sh_now_ns(void);

size_t sh_page_size(void);

/* Reads a byte of each page, of at least one byte in all. Before a socket is given a program's
 * buffer, this makes a bad one crash the program's call, and not pass for a broken connection. */
void sh_touch_pages(const volatile char *start, size_t bytes);

#endif
