/* The posix back end: shm_open. Neighbours get the descriptor, so the name can go at once. */
#include "base/machine.h"
#include "sshmem/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_nameless(void)
{
    char name[64];
    int fd;
    do { /* processes of different PID namespaces may share an id */
        snprintf(name, sizeof name, "/symheap-%d-%" PRIx64, (int)getpid(), sh_now_ns());
        fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    } while (fd < 0 && errno == EEXIST);
    if (fd >= 0)
        shm_unlink(name);
    return fd;
}

static bool create_object(struct sh_shm *shm, struct sh_error *error)
{
    if (sh_is_pooled(shm))
        return sh_fail(error, "/dev/shm cannot hold huge pages from the pool; use "
                              "SYMHEAP_BACKEND=mmap, or unset SYMHEAP_HUGE_PAGES");
    int fd = open_nameless();
    if (fd < 0)
        return sh_fail(error, "shm_open failed: %m; mount a writable tmpfs on /dev/shm, or choose "
                              "another SYMHEAP_BACKEND");
    return sh_create_on_descriptor(shm, fd, error) && sh_check_room(shm, "/dev/shm", error);
}

const struct sh_backend sh_backend_posix = {
    .name = "posix",
    .more_room = "enlarge /dev/shm (docker run --shm-size), or use SYMHEAP_BACKEND=mmap",
    .create = create_object,
    .attach = sh_attach_descriptor,
};
