/* The descriptors that a PE inherits: those of oshrun's caller. PMIx's server accepts connections
 * that stay open across exec, so each PE would otherwise hold those of the PEs before it. */
#ifndef SH_LAUNCHER_INHERITED_H
#define SH_LAUNCHER_INHERITED_H

/* Call before oshrun opens any. */
void inherited_record(void);

/* For a forked child: takes no lock. Does nothing without /proc, or before Linux 5.9. */
void inherited_close_others(void);

#endif
