/* Linked into a program, makes every directory look to the library like NFS version 3, which has
 * neither nameless files nor fallocate. */
#undef _FORTIFY_SOURCE /* which defines open itself */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/vfs.h>

static int refuse(const char *what)
{
    printf("refused %s\n", what);
    fflush(stdout);
    errno = EOPNOTSUPP;
    return -1;
}

int statfs(const char *path, struct statfs *system)
{
    (void)path;
    *system = (struct statfs){.f_type = NFS_SUPER_MAGIC, .f_bsize = 4096};
    return 0;
}

int open(const char *path, int flags, ...)
{
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return refuse("O_TMPFILE");
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return openat(AT_FDCWD, path, flags, mode);
}

int fallocate(int fd, int mode, off_t offset, off_t size)
{
    (void)fd, (void)mode, (void)offset, (void)size;
    return refuse("fallocate");
}
