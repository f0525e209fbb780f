/* The xpmem back end: private memory that the XPMEM kernel module maps into the neighbours. */
#include "config.h"

#include "sshmem/backend.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEVICE "/dev/xpmem"

/* The library's interface is small and has never changed. Stating it here lets a build made without
 * XPMEM's header, which distributions do not package, use the module wherever it is loaded. */
enum { PERMIT_BY_MODE = 1, READ_AND_WRITE = 2 };

struct xpmem_address {
    int64_t permit;
    off_t offset;
};

static struct {
    int64_t (*make)(void *base, size_t size, int permit_type, void *permit_value);
    int (*remove)(int64_t segment);
    int64_t (*get)(int64_t segment, int flags, int permit_type, void *permit_value);
    int (*release)(int64_t permit);
    void *(*attach)(struct xpmem_address address, size_t size, void *base);
    int (*detach)(void *base);
} xpmem;

#define SYMBOL(name)                \
    {                               \
        "xpmem_" #name, &xpmem.name \
    }
static const struct sh_symbol symbols[] = {SYMBOL(make),    SYMBOL(remove), SYMBOL(get),
                                           SYMBOL(release), SYMBOL(attach), SYMBOL(detach)};

static bool load(struct sh_error *error)
{
    static bool loaded;
    if (loaded)
        return true;
    if (!SH_WITH_XPMEM)
        return sh_fail(error,
                       "Symheap was configured --without-xpmem; build it again without that");
    if (access(DEVICE, R_OK | W_OK) != 0)
        return sh_fail(error,
                       "cannot use " DEVICE ": %m; load the xpmem kernel module and open the "
                       "device to its users, or choose another SYMHEAP_BACKEND");
    loaded = sh_load_library(SH_XPMEM_LIBDIR, "libxpmem.so.0", symbols,
                             sizeof symbols / sizeof *symbols, error);
    return loaded || sh_fail(error, "%s; add XPMEM's library to LD_LIBRARY_PATH", error->text);
}

static bool expose(struct sh_shm *shm, struct sh_error *error)
{
    void *own_user_only = (void *)(uintptr_t)(S_IRUSR | S_IWUSR);
    int64_t segment = xpmem.make(shm->base, shm->key.size, PERMIT_BY_MODE, own_user_only);
    if (segment == -1)
        return sh_fail(error, "xpmem_make of %s failed: %m; choose another SYMHEAP_BACKEND",
                       sh_size_text(shm->key.size).text);
    shm->key.id = (uint64_t)segment;
    return true;
}

static bool create_private(struct sh_shm *shm, struct sh_error *error)
{
    int pages = sh_is_pooled(shm) ? MAP_HUGETLB | SH_HUGE_PAGE_FLAG : 0;
    return sh_map_extent(shm, MAP_PRIVATE | MAP_ANONYMOUS | pages, -1, error) && expose(shm, error);
}

/* The handle is the permit, which detaching does not release. */
static bool attach_segment(struct sh_shm *shm, int fd, struct sh_error *error)
{
    (void)fd;
    if (!load(error))
        return false;
    int64_t permit = xpmem.get((int64_t)shm->key.id, READ_AND_WRITE, PERMIT_BY_MODE, NULL);
    if (permit == -1)
        return sh_fail(error, "xpmem_get failed: %m; run all PEs as one user");
    if (xpmem.attach((struct xpmem_address){permit, 0}, shm->key.size, shm->base) == (void *)-1) {
        sh_fail(error, "xpmem_attach of %s failed: %m; choose another SYMHEAP_BACKEND",
                sh_size_text(shm->key.size).text);
        xpmem.release(permit);
        return false;
    }
    shm->handle = (void *)(intptr_t)permit;
    return true;
}

static void withdraw(struct sh_shm *shm)
{
    if (shm->owned) {
        xpmem.remove((int64_t)shm->key.id);
    } else {
        xpmem.detach(shm->base); /* the module kills a process that just unmaps the range */
        xpmem.release((intptr_t)shm->handle);
    }
}

const struct sh_backend sh_backend_xpmem = {
    .name = "xpmem",
    .anonymous = true,
    .prepare = load,
    .create = create_private,
    .attach = attach_segment,
    .expose = expose,
    .finish = withdraw,
};
