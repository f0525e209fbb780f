#include "base/pmi_wire.h"

#include "base/diag.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 24 }; /* whatever sends more does not speak PMI */

static void make_room(struct sh_pmi_stream *stream)
{
    size_t kept = stream->filled - stream->taken;
    char *old = stream->bytes;
    if (kept == stream->room) {
        stream->room = kept ? 2 * kept : SH_PMI_LINE_SIZE;
        stream->bytes = sh_alloc(stream->room, 1);
    }
    if (kept)
        memmove(stream->bytes, old + stream->taken, kept);
    if (old != stream->bytes)
        free(old);
    stream->taken = 0;
    stream->filled = kept;
}

bool sh_pmi_receive(struct sh_pmi_stream *stream)
{
    make_room(stream);
    ssize_t count;
    do
        count = read(stream->fd, stream->bytes + stream->filled, stream->room - stream->filled);
    while (count < 0 && errno == EINTR);
    if (count > 0)
        stream->filled += (size_t)count;
    return count > 0 && stream->filled < LONGEST_LINE;
}

const char *sh_pmi_next_line(struct sh_pmi_stream *stream)
{
    if (stream->taken == stream->filled)
        return NULL;
    char *line = stream->bytes + stream->taken;
    char *end = memchr(line, '\n', stream->filled - stream->taken);
    if (!end)
        return NULL;
    *end = '\0';
    stream->taken += (size_t)(end - line) + 1;
    return line;
}

void sh_pmi_close(struct sh_pmi_stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    free(stream->bytes);
    *stream = (struct sh_pmi_stream){.fd = -1};
}

/* In one piece, because Slurm takes what one read gives it for one command. */
bool sh_pmi_send(int fd, const char *line)
{
    struct iovec parts[] = {{(char *)line, strlen(line)}, {(char[]){'\n'}, 1}};
    ssize_t count;
    do
        count = sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    while (count < 0 && errno == EINTR);
    return count == (ssize_t)parts[0].iov_len + 1;
}

static const char *find_value(const char *line, const char *name)
{
    size_t length = strlen(name);
    for (const char *field = line; *field; field += strspn(field, " ")) {
        if (strncmp(field, name, length) == 0 && field[length] == '=')
            return field + length + 1;
        field += strcspn(field, " ");
    }
    return NULL;
}

char *sh_pmi_field(const char *line, const char *name)
{
    const char *value = find_value(line, name);
    if (!value)
        return NULL;
    size_t length = strcspn(value, " ");
    return memcpy(sh_alloc(length + 1, 1), value, length);
}

long sh_pmi_number(const char *line, const char *name, long if_absent)
{
    const char *value = find_value(line, name);
    return value ? strtol(value, NULL, 10) : if_absent;
}

bool sh_pmi_is(const char *line, const char *command)
{
    const char *value = find_value(line, "cmd");
    size_t length = strlen(command);
    return value && strcspn(value, " ") == length && strncmp(value, command, length) == 0;
}
