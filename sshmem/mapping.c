/* Mapping an extent, and the steps common to the back ends that have a descriptor. */
#include "sshmem/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A fixed mapping that the pool refuses has already unmapped its range, which another thread could
 * then take. So ask the pool elsewhere first; a file keeps the pages that it was promised. */
static bool pool_promises(size_t size, int flags, int fd)
{
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

bool sh_map_extent(struct sh_shm *shm, int flags, int fd, struct sh_error *error)
{
    size_t size = shm->key.size;
    if (shm->owned && sh_is_pooled(shm)) {
        if (!pool_promises(size, flags, fd))
            return sh_fail_pool(size, error);
    } else {
        flags |= MAP_NORESERVE;
    }
    if (mmap(shm->base, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, 0) != MAP_FAILED)
        return true;
    return sh_fail(error, "cannot map %s at %p: %m; %s", sh_size_text(size).text, (void *)shm->base,
                   errno == ENOMEM ? "raise `ulimit -v`, `ulimit -d` or vm.max_map_count"
                                   : "choose another SYMHEAP_BACKEND");
}

/* In a program started with stdout closed, printf would otherwise write into the extent. */
static int above_standard_streams(int fd)
{
    if (fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

bool sh_create_on_descriptor(struct sh_shm *shm, int fd, struct sh_error *error)
{
    size_t size = shm->key.size;
    shm->key.needs_fd = true;
    shm->fd = above_standard_streams(fd);
    if (shm->fd < 0)
        return sh_fail(error, "no file descriptor is left; raise `ulimit -n`");
    struct rlimit limit; /* going past it would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return sh_fail(error, "%s exceeds the file size limit of %s; raise `ulimit -f`",
                       sh_size_text(size).text, sh_size_text(limit.rlim_cur).text);
    if (ftruncate(shm->fd, (off_t)size) != 0)
        return sh_fail(error, "cannot make a file of %s: %m; choose another SYMHEAP_BACKEND",
                       sh_size_text(size).text);
    return sh_map_extent(shm, MAP_SHARED, shm->fd, error);
}

bool sh_attach_descriptor(struct sh_shm *shm, int fd, struct sh_error *error)
{
    struct stat status; /* a shorter file would map, and raise SIGBUS later */
    if (fstat(fd, &status) != 0 || (uint64_t)status.st_size < shm->key.size)
        return sh_fail(error, "the descriptor of a neighbour's extent did not arrive; raise "
                              "`ulimit -n`");
    return sh_map_extent(shm, MAP_SHARED, fd, error);
}

bool sh_check_room(const struct sh_shm *shm, const char *place, struct sh_error *error)
{
    struct statvfs space;
    if (fstatvfs(shm->fd, &space) != 0 || space.f_blocks == 0) /* no limit is known */
        return true;
    size_t room = space.f_bavail * space.f_frsize;
    if (shm->key.size <= room)
        return true;
    return sh_fail(error, "%s has %s free, and %s is needed; %s", place, sh_size_text(room).text,
                   sh_size_text(shm->key.size).text, shm->backend->more_room);
}
