/* The text of oshrun --help. */
#ifndef SH_LAUNCHER_USAGE_H
#define SH_LAUNCHER_USAGE_H

extern const char usage[];

#endif
