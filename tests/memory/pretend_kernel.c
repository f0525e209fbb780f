/* Linked into a program, this has the library see another system. With OLD_KERNEL: Linux 5.15, with
 * no MADV_COLLAPSE, whose policy for shared memory is to give huge pages on advice. With SWAPPED:
 * one that has swapped out every page. With LARGE_PAGES: one whose transparent huge pages have
 * 16 MiB, as they have more than 2 MiB wherever small pages are larger than 4 KiB. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef OLD_KERNEL
int madvise(void *start, size_t size, int advice)
{
    enum { COLLAPSE = 25, UNKNOWN = 9999 };
    return (int)syscall(SYS_madvise, start, size, advice == COLLAPSE ? UNKNOWN : advice);
}

int uname(struct utsname *system)
{
    long result = syscall(SYS_uname, system);
    memcpy(system->release, "5.15.0", sizeof "5.15.0");
    return (int)result;
}

#define PRETENDED_FILE "/shmem_enabled"
static const char pretended[] = "always within_size [advise] never deny force\n";
#endif

#ifdef LARGE_PAGES
int madvise(void *start, size_t size, int advice)
{
    enum { COLLAPSE = 25, PAGE = 16 << 20 };
    if (advice != COLLAPSE)
        return (int)syscall(SYS_madvise, start, size, advice);
    size_t first = ((size_t)start + PAGE - 1) / PAGE, end = ((size_t)start + size) / PAGE;
    return first < end ? (int)syscall(SYS_madvise, first * PAGE, (end - first) * PAGE, advice) : 0;
}

#define PRETENDED_FILE "/hpage_pmd_size"
static const char pretended[] = "16777216\n";
#endif

#ifdef PRETENDED_FILE
int open(const char *path, int flags, ...)
{
    if (strstr(path, PRETENDED_FILE)) {
        int fd = memfd_create("pretended", MFD_CLOEXEC);
        return pwrite(fd, pretended, sizeof pretended - 1, 0) < 0 ? -1 : fd;
    }
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
#endif

#ifdef SWAPPED
int mincore(void *start, size_t size, unsigned char *pages)
{
    (void)start;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    memset(pages, 0, (size + page - 1) / page);
    return 0;
}

int sysinfo(struct sysinfo *system)
{
    long result = syscall(SYS_sysinfo, system);
    system->totalswap = system->freeswap + 1;
    return (int)result;
}

int shmctl(int id, int command, struct shmid_ds *answer)
{
    long result = syscall(SYS_shmctl, id, command, answer);
    if (command == SHM_INFO)
        ((struct shm_info *)answer)->shm_swp = 1;
    return (int)result;
}
#endif
