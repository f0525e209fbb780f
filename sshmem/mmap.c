/* The mmap back end: a memfd, which has no name and is not bounded by /dev/shm. */
#include "sshmem/backend.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool create_memfd(struct sh_shm *shm, struct sh_error *error)
{
    unsigned pages = sh_is_pooled(shm) ? MFD_HUGETLB | SH_HUGE_PAGE_FLAG : 0;
    int fd = memfd_create("symheap", MFD_CLOEXEC | pages);
    if (fd < 0 && pages && (errno == EINVAL || errno == ENODEV)) /* the kernel has no such pool */
        return sh_fail_pool(shm->key.size, error);
    if (fd < 0)
        return sh_fail(error, "memfd_create failed: %m; %s",
                       errno == EMFILE ? "raise `ulimit -n`" : "choose another SYMHEAP_BACKEND");
    fchmod(fd, S_IRUSR | S_IWUSR);
    return sh_create_on_descriptor(shm, fd, error);
}

const struct sh_backend sh_backend_mmap = {
    .name = "mmap",
    .create = create_memfd,
    .attach = sh_attach_descriptor,
};
