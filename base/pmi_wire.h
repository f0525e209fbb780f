/* The PMI-1 wire protocol of MPICH and its relatives, for both ends: lines of `name=value` fields,
 * the first of which is `cmd`, over a socket that the launcher's task inherits as PMI_FD. */
#ifndef SH_BASE_PMI_WIRE_H
#define SH_BASE_PMI_WIRE_H

#include <stdbool.h>
#include <stddef.h>

/* MPICH and Slurm read a line into this many bytes. */
#define SH_PMI_LINE_SIZE 1024

#define SH_PMI_INIT_REPLY "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0"

/* oshrun sets this to the inode of the socket that it offers to MPI. The library then uses PMIx. */
#define SH_PMI_OSHRUN_SOCKET "_SYMHEAP_OSHRUN_SOCKET"

struct sh_pmi_stream {
    int fd;
    char *bytes;
    size_t taken, filled, room;
};

/* Reads once, and so may block. False at the end of the stream. */
bool sh_pmi_receive(struct sh_pmi_stream *stream);
/* Without its newline, and valid until the next receive. NULL if no whole line has arrived. */
const char *sh_pmi_next_line(struct sh_pmi_stream *stream);
/* Leaves `fd` at -1. */
void sh_pmi_close(struct sh_pmi_stream *stream);

/* Adds the newline. False if the other end has gone. */
bool sh_pmi_send(int fd, const char *line);

/* A copy for the caller to free, or NULL if the line has no such field. */
char *sh_pmi_field(const char *line, const char *name);
long sh_pmi_number(const char *line, const char *name, long if_absent);
bool sh_pmi_is(const char *line, const char *command);

#endif
