/* The file back end: a nameless file in a directory of the user's choice, hugetlbfs included. */
#include "sshmem/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static const struct {
    uint32_t magic;
    const char *name;
} network_file_systems[] = {
    {NFS_SUPER_MAGIC, "NFS"}, {0xff534d42, "CIFS"},   {0xfe534d42, "SMB"},  {0x0bd00bd0, "Lustre"},
    {0x47504653, "GPFS"},     {0x19830326, "BeeGFS"}, {0x00c36400, "Ceph"}, {0xaad7aaea, "PanFS"},
    {AFS_SUPER_MAGIC, "AFS"}, {AFS_FS_MAGIC, "AFS"},  {V9FS_MAGIC, "9P"},
};

const char *sh_shm_directory(void)
{
    if (sh_settings.file_dir)
        return sh_settings.file_dir;
    const char *temporary = getenv("TMPDIR");
    return temporary && *temporary ? temporary : "/tmp";
}

static void warn_once_if_remote(const char *directory, uint32_t magic)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    for (size_t i = 0; i < sizeof network_file_systems / sizeof *network_file_systems; i++) {
        if (network_file_systems[i].magic == magic && !atomic_flag_test_and_set(&warned))
            sh_warn(NULL,
                    "%s is on a network file system (%s), so the heap will be slow; set "
                    "SYMHEAP_FILE_DIR to a local directory",
                    directory, network_file_systems[i].name);
    }
}

/* The file system decides the page size, whichever was asked for. */
static bool settle_pages(struct sh_shm *shm, const char *directory, const struct statfs *system,
                         struct sh_error *error)
{
    if ((uint32_t)system->f_type != HUGETLBFS_MAGIC)
        return !sh_is_pooled(shm) ||
               sh_fail(error,
                       "%s cannot hold huge pages from the pool; set SYMHEAP_FILE_DIR to a "
                       "hugetlbfs mount, or unset SYMHEAP_HUGE_PAGES",
                       directory);
    if (sh_settings.huge_pages == SH_HUGE_PAGES_OFF)
        return sh_fail(error, "%s is on hugetlbfs, but SYMHEAP_HUGE_PAGES is off; change either",
                       directory);
    if ((size_t)system->f_bsize != SH_HUGE_PAGE)
        return sh_fail(error, "%s has pages of %s; mount it with pagesize=2M", directory,
                       sh_size_text((size_t)system->f_bsize).text);
    if (((uintptr_t)shm->base | shm->key.size) % SH_HUGE_PAGE != 0)
        return sh_fail(error,
                       "%s is on hugetlbfs, and %p is not aligned to its pages; align "
                       "SYMHEAP_BASE to 2 MiB",
                       directory, (void *)shm->base);
    shm->key.page_size = SH_HUGE_PAGE;
    return true;
}

static int open_nameless(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return fd;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/symheap-XXXXXX", directory);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool fail_directory(const char *directory, struct sh_error *error)
{
    return sh_fail(error,
                   "cannot create a file in %.300s: %m; set SYMHEAP_FILE_DIR to a writable "
                   "directory",
                   directory);
}

static bool create_file(struct sh_shm *shm, struct sh_error *error)
{
    const char *directory = sh_shm_directory();
    struct statfs system;
    if (statfs(directory, &system) != 0)
        return fail_directory(directory, error);
    if (!settle_pages(shm, directory, &system, error))
        return false;
    int fd = open_nameless(directory);
    if (fd < 0)
        return fail_directory(directory, error);
    warn_once_if_remote(directory, (uint32_t)system.f_type);
    return sh_create_on_descriptor(shm, fd, error) &&
           (sh_is_pooled(shm) || sh_check_room(shm, directory, error));
}

const struct sh_backend sh_backend_file = {
    .name = "file",
    .more_room = "set SYMHEAP_FILE_DIR to a directory with more room",
    .create = create_file,
    .attach = sh_attach_descriptor,
};
