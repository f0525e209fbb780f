#include "launcher/pe_files.h"

#include "launcher/sink.h"
#include "launcher/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    int fd; /* 0 while closed */
    bool is_made;
};

static const char *root;
static int digits;
static struct file *files;
static size_t file_count;
static char *first_loss;

static char *path_of(int pe, int fd)
{
    return format_text("%s/1/rank.%0*d/%s", root, digits, pe,
                       fd == STDOUT_FILENO ? "stdout" : "stderr");
}

static struct file *file_of(int pe, int fd)
{
    size_t index = 2 * (size_t)pe + (fd == STDERR_FILENO);
    files = grow_zeroed(files, &file_count, index + 1, sizeof *files);
    return &files[index];
}

/* A failure shows when the file is opened. */
static void make_folders_of(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static void note_loss(const char *place, int error)
{
    if (!first_loss)
        first_loss = format_text("'%s': %s", place, strerror(error));
}

/* A network file system may report a full disk only now. */
static void close_all(void)
{
    for (size_t i = 0; i < file_count; i++) {
        if (files[i].fd && close(files[i].fd) != 0)
            note_loss(root, errno);
        files[i].fd = 0;
    }
}

static struct file *open_file(int pe, int fd)
{
    struct file *file = file_of(pe, fd);
    if (file->fd)
        return file;
    char *path = path_of(pe, fd);
    if (!file->is_made)
        make_folders_of(path);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (file->is_made ? 0 : O_TRUNC);
    int opened = open(path, flags, 0666);
    if (opened < 0 && errno == EMFILE) { /* a large job has more files than may be open */
        close_all();
        opened = open(path, flags, 0666);
    }
    if (opened < 0)
        note_loss(path, errno);
    else
        *file = (struct file){opened, true};
    free(path);
    return opened < 0 ? NULL : file;
}

void pe_files_prepare(const char *folder, int npes)
{
    root = folder;
    for (int rest = npes; rest; rest /= 10)
        digits++;
    for (int pe = 0; pe < npes || pe == 0; pe++) {
        if (!open_file(pe, STDOUT_FILENO) || !open_file(pe, STDERR_FILENO))
            quit(STATUS_USAGE, "--output-filename: cannot write %s; name a directory of your own",
                 first_loss);
    }
    close_all();
}

void pe_files_write(int pe, int fd, const char *bytes, size_t size)
{
    const struct file *file = open_file(pe, fd);
    int error = file ? sink_write(file->fd, bytes, size) : 0;
    if (error) {
        char *path = path_of(pe, fd);
        note_loss(path, error);
        free(path);
    }
}

bool pe_files_finish(void)
{
    close_all();
    if (first_loss)
        complain("the PEs' output was lost in %s", first_loss);
    return !first_loss;
}
