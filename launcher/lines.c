#include "launcher/lines.h"

#include "launcher/pe_files.h"
#include "launcher/sink.h"
#include "launcher/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 16 << 20, /* beyond this, a line is passed on in parts */
    LABEL_SIZE = 96,
    BATCH_SIZE = 16 << 10, /* of labelled lines in one write */
};

/* oshrun's standard output or standard error; one for both if they are the same file. */
struct target {
    int fd;
    bool is_terminal;
    int error;
    bool is_mid_line;
    struct origin last_writer;
};

struct stream {
    char *held; /* the start of a line */
    size_t held_size;
    bool is_mid_line; /* in its own file */
};

static struct output_style style;
static struct target targets[2];
static struct target *error_target;
static struct stream *streams;
static size_t stream_count;

void lines_prepare(const struct output_style *wanted, int npes)
{
    struct stat out, err;
    bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    targets[0] = (struct target){.fd = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    targets[1] = (struct target){.fd = STDERR_FILENO, .is_terminal = isatty(STDERR_FILENO)};
    error_target = &targets[same ? 0 : 1];
    style = *wanted;
    if (style.folder)
        pe_files_prepare(style.folder, npes);
}

static struct stream *stream_of(struct origin origin)
{
    size_t index = 2 * (size_t)(origin.pe - NO_PE) + (origin.fd == STDERR_FILENO);
    streams = grow_zeroed(streams, &stream_count, index + 1, sizeof *streams);
    return &streams[index];
}

static struct origin origin_of(size_t index)
{
    return (struct origin){(int)(index / 2) + NO_PE, index % 2 ? STDERR_FILENO : STDOUT_FILENO};
}

static struct target *target_of(struct origin origin)
{
    return origin.fd == STDOUT_FILENO ? targets : error_target;
}

static void write_to_target(struct origin origin, const char *bytes, size_t size)
{
    struct target *target = target_of(origin);
    if (!target->error)
        target->error = sink_write(target->fd, bytes, size);
}

static void write_to_file(struct origin origin, const char *bytes, size_t size)
{
    pe_files_write(origin.pe, origin.fd, bytes, size);
}

/* Open MPI 5's "[time][job,PE]<stdout>: ", or with Hydra's tag "[time][PE] ". */
static void make_label(char label[LABEL_SIZE], struct origin origin)
{
    const char *name = origin.fd == STDOUT_FILENO ? "stdout" : "stderr";
    size_t used = 0;
    time_t now = time(NULL);
    struct tm parts;
    if (style.has_timestamps && localtime_r(&now, &parts))
        used = strftime(label, LABEL_SIZE, "[%a %b %e %T %Y]", &parts);
    label[used] = '\0';
    if (style.tag == TAG_HYDRA)
        snprintf(label + used, LABEL_SIZE - used, "[%d] ", origin.pe);
    else if (style.tag == TAG_OPEN_MPI)
        snprintf(label + used, LABEL_SIZE - used, "[1,%d]<%s>: ", origin.pe, name);
    else if (style.has_timestamps)
        snprintf(label + used, LABEL_SIZE - used, "<%s>: ", name);
}

static void write_labelled(void (*write_out)(struct origin, const char *, size_t),
                           struct origin origin, const char *label, bool is_mid_line,
                           const char *bytes, size_t size)
{
    static char batch[BATCH_SIZE + LABEL_SIZE];
    char *out = batch;
    while (size > 0) {
        if (!is_mid_line)
            out = stpcpy(out, label);
        size_t used = (size_t)(out - batch), room = used < BATCH_SIZE ? BATCH_SIZE - used : 0;
        size_t length = size < room ? size : room;
        const char *newline = memchr(bytes, '\n', length);
        if (newline)
            length = (size_t)(newline + 1 - bytes);
        out = mempcpy(out, bytes, length);
        bytes += length;
        size -= length;
        is_mid_line = !newline;
        if (size == 0 || out >= batch + BATCH_SIZE) {
            write_out(origin, batch, (size_t)(out - batch));
            out = batch;
        }
    }
}

static void end_line(struct target *target)
{
    if (target->is_mid_line)
        write_to_target(target->last_writer, "\n", 1);
    target->is_mid_line = false;
}

/* `label` is NULL for output that is passed on as it is. */
static void show(struct origin origin, const char *label, const char *bytes, size_t size)
{
    struct target *target = target_of(origin);
    if (target->last_writer.pe != origin.pe || target->last_writer.fd != origin.fd)
        end_line(target);
    if (label)
        write_labelled(write_to_target, origin, label, target->is_mid_line, bytes, size);
    else
        write_to_target(origin, bytes, size);
    target->is_mid_line = bytes[size - 1] != '\n';
    target->last_writer = origin;
}

/* Writes the first `size` bytes that the stream holds. */
static void pass_on(struct origin origin, size_t size)
{
    if (size == 0)
        return;
    struct stream *stream = stream_of(origin);
    if (origin.pe == NO_PE || !output_is_styled(&style)) {
        show(origin, NULL, stream->held, size);
    } else {
        char label[LABEL_SIZE];
        make_label(label, origin);
        if (style.folder)
            write_labelled(write_to_file, origin, label, stream->is_mid_line, stream->held, size);
        if (!style.only_files)
            show(origin, label, stream->held, size);
    }
    stream->is_mid_line = stream->held[size - 1] != '\n';
    stream->held_size -= size;
    memmove(stream->held, stream->held + size, stream->held_size);
}

bool lines_add(struct origin origin, const char *bytes, size_t size)
{
    struct stream *stream = stream_of(origin);
    stream->held = resize(stream->held, stream->held_size + size, 1);
    memcpy(stream->held + stream->held_size, bytes, size);
    stream->held_size += size;
    const char *last_newline = memrchr(bytes, '\n', size);
    if (last_newline)
        pass_on(origin, stream->held_size - (size_t)(bytes + size - (last_newline + 1)));
    else if (stream->held_size >= LONGEST_LINE)
        pass_on(origin, stream->held_size);
    return target_of(origin)->error != EPIPE;
}

void lines_flush(struct origin origin)
{
    struct stream *stream = stream_of(origin);
    pass_on(origin, stream->held_size);
    free(stream->held);
    stream->held = NULL;
}

static bool holds_prompt(size_t index)
{
    return streams[index].held_size > 0 && target_of(origin_of(index))->is_terminal;
}

bool lines_hold_prompt(void)
{
    for (size_t i = 0; i < stream_count; i++) {
        if (holds_prompt(i))
            return true;
    }
    return false;
}

void lines_show_prompts(void)
{
    for (size_t i = 0; i < stream_count; i++) {
        if (holds_prompt(i))
            lines_flush(origin_of(i));
    }
}

void lines_flush_all(void)
{
    for (size_t i = 0; i < stream_count; i++)
        lines_flush(origin_of(i));
}

bool lines_finish(void)
{
    bool complete = pe_files_finish();
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        if (targets[i].error && targets[i].error != EPIPE) {
            complain("the PEs' output was lost: %s", strerror(targets[i].error));
            return false;
        }
    }
    return complete;
}

bool lines_reader_left(void)
{
    return targets[0].error == EPIPE || targets[1].error == EPIPE;
}

void lines_end_on_stderr(void)
{
    end_line(error_target);
}
