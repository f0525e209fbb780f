/* Nameless files that other processes open through /proc, and the handles that lead to them. An
 * importer holds a shared flock, which the kernel drops even if the importer dies. */
#include "tests/gpu/stand_in/internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct handle {
    uint64_t kind, process, file, inode, device;
};
_Static_assert(sizeof(struct handle) <= sizeof(struct sh_cu_handle), "a handle must fit");

static bool map(struct shared *shared, int file)
{
    struct stat status;
    if (fstat(file, &status))
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    *shared = (struct shared){bytes, (size_t)status.st_size, file, status.st_ino};
    return bytes != MAP_FAILED;
}

/* Writing takes no page faults, and costs a sanitizer no shadow memory. */
static bool fill_file(int file, size_t size, unsigned char fill)
{
    static unsigned char block[1 << 16];
    memset(block, fill, size < sizeof block ? size : sizeof block);
    while (size) {
        ssize_t written = write(file, block, size < sizeof block ? size : sizeof block);
        if (written <= 0)
            return false;
        size -= (size_t)written;
    }
    return true;
}

bool shared_create(struct shared *shared, size_t size, unsigned char fill)
{
    int file = memfd_create("stand-in", MFD_CLOEXEC);
    if (file < 0)
        return false;
    if (fill_file(file, size, fill) && map(shared, file))
        return true;
    close(file);
    return false;
}

void shared_export(const struct shared *shared, enum shared_kind kind, struct sh_cu_handle *handle)
{
    struct stat status;
    if (fstat(shared->file, &status))
        die("the program has closed a descriptor of the driver's");
    struct handle fields = {kind, (uint64_t)getpid(), (uint64_t)shared->file, status.st_ino,
                            status.st_dev};
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &fields, sizeof fields);
}

sh_cu_result shared_import(struct shared *shared, enum shared_kind kind,
                           const struct sh_cu_handle *handle)
{
    struct handle fields;
    memcpy(&fields, handle, sizeof fields);
    if (fields.kind != kind)
        die("not a handle of this kind");
    if (fields.process == (uint64_t)getpid())
        return SH_CUDA_ERROR_INVALID_CONTEXT;
    if (settings.no_ipc)
        return SH_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;

    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)fields.process, (int)fields.file);
    if (stat(path, &status) || status.st_ino != fields.inode || status.st_dev != fields.device)
        die("what the handle stood for is gone");
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return SH_CUDA_ERROR_OUT_OF_MEMORY;
    if (flock(file, LOCK_SH | LOCK_NB))
        die("what the handle stood for is gone");
    if (map(shared, file))
        return SH_CUDA_SUCCESS;
    close(file);
    return SH_CUDA_ERROR_OUT_OF_MEMORY;
}

/* For the exporter, before it closes: if false, it also keeps later importers out. */
bool shared_is_imported(const struct shared *shared)
{
    return flock(shared->file, LOCK_EX | LOCK_NB) != 0;
}

void shared_close(struct shared *shared)
{
    /* Closing would not unlock while a forked child has the descriptor. */
    flock(shared->file, LOCK_UN);
    munmap(shared->bytes, shared->size);
    close(shared->file);
}
