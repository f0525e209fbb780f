#include "transports/modules/loader.h"

#include "base/settings.h"
#include "config.h"
#include "transports/modules/adapters.h"
#include "transports/modules/process_state.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HAVE_UCX
#define HAVE_UCX 0
#endif
#ifndef HAVE_LIBFABRIC
#define HAVE_LIBFABRIC 0
#endif

/* In the order that `auto` prefers them, other things being equal. */
static const struct module {
    enum sh_transport_choice choice;
    const char *name, *library;
    bool built;
} modules[] = {
    {SH_TRANSPORT_UCX, "ucx", "UCX", HAVE_UCX},
    {SH_TRANSPORT_OFI, "ofi", "libfabric", HAVE_LIBFABRIC},
};
enum { MODULE_COUNT = sizeof modules / sizeof *modules };

/* Libraries read these as they load, which is before any module could set them. */
static const struct {
    const char *name, *value;
} load_defaults[] = {
    /* UCX would patch mmap and its kin. Told so, it keeps no cache that depends on them. */
    {"UCX_MEM_EVENTS", "no"},
    /* Handlers that are restored later could still run on another thread until then. */
    {"UCX_HANDLE_ERRORS", "none"},
    {"UCX_DEBUG_SIGNO", "0"},
    {"IPATH_NO_BACKTRACE", "1"}, /* libinfinipath, which libfabric may link */
};

static const struct sh_transport *load_and_open(const char *path,
                                                const struct sh_transport_host *host,
                                                struct sh_transport_traits *traits,
                                                struct sh_error *error)
{
    for (size_t i = 0; i < sizeof load_defaults / sizeof *load_defaults; i++)
        setenv(load_defaults[i].name, load_defaults[i].value, 0);
    /* Never unloaded: these libraries leave threads and exit handlers in the process. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        sh_fail(error, "%s", dlerror());
        return NULL;
    }
    const struct sh_transport *transport = dlsym(library, "sh_transport_module");
    if (!transport || transport->abi != SH_TRANSPORT_ABI) {
        sh_fail(error, "%s is not a transport module of this version of Symheap", path);
        return NULL;
    }
    *traits = (struct sh_transport_traits){0};
    return transport->open(host, traits, error) ? transport : NULL;
}

static const struct sh_transport *open_file(const char *path, const struct sh_transport_host *host,
                                            struct sh_transport_traits *traits,
                                            struct sh_error *error)
{
    struct sh_process_state *kept = sh_process_state_keep();
    const struct sh_transport *transport = load_and_open(path, host, traits, error);
    sh_process_state_restore(kept);
    return transport;
}

/* An installed tree may have been moved, so start from the file that holds this code: libshmem,
 * or oshinfo. */
static bool find_module(const char *name, char path[static PATH_MAX], struct sh_error *error)
{
    Dl_info symbol;
    struct link_map *self;
    char folder[PATH_MAX];
    if (!dladdr1(modules, &symbol, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(*self->l_name ? self->l_name : "/proc/self/exe", folder))
        return sh_fail(error, "cannot tell where Symheap is installed");
    *strrchr(folder, '/') = '\0';
    bool in_library = *self->l_name;
    if (snprintf(path, PATH_MAX, "%s/%s/%s.so", folder,
                 in_library ? PACKAGE : SH_MODULES_FROM_BINDIR, name) >= PATH_MAX)
        return sh_fail(error, "the path to Symheap's modules is too long");
    if (!in_library && access(path, F_OK) != 0) /* a program linked with libshmem.a */
        snprintf(path, PATH_MAX, "%s/%s.so", SH_MODULES_DIR, name);
    return true;
}

static const struct sh_transport *open_module(const struct module *module,
                                              const struct sh_transport_host *host,
                                              struct sh_transport_traits *traits,
                                              struct sh_error *error)
{
    char path[PATH_MAX];
    if (!module->built) {
        sh_fail(error, "Symheap was built without %s", module->library);
        return NULL;
    }
    return find_module(module->name, path, error) ? open_file(path, host, traits, error) : NULL;
}

static void close_module(const struct sh_transport *transport)
{
    struct sh_process_state *kept = sh_process_state_keep();
    transport->close();
    sh_process_state_restore(kept);
}

/* UCX drives only InfiniBand and RoCE as well as libfabric does. But a user who has named its
 * devices has chosen them. */
static bool may_be_bettered(const struct sh_transport_host *host,
                            const struct sh_transport_traits *traits)
{
    bool is_at_home = traits->one_sided && !sh_adapter_is_omni_path(host->adapter);
    return host->adapter && !is_at_home && !getenv("UCX_NET_DEVICES") && !getenv("UCX_TLS");
}

const struct sh_transport *sh_transport_open_choice(enum sh_transport_choice choice,
                                                    const struct sh_transport_host *host,
                                                    struct sh_transport_traits *traits,
                                                    struct sh_error *error)
{
    const struct sh_transport *chosen = NULL;
    error->text[0] = '\0';
    for (const struct module *module = modules; module < modules + MODULE_COUNT; module++) {
        if (chosen && !may_be_bettered(host, traits))
            break;
        if (choice != SH_TRANSPORT_AUTO && choice != module->choice)
            continue;
        struct sh_error reason, earlier = *error;
        struct sh_transport_traits found;
        const struct sh_transport *transport = open_module(module, host, &found, &reason);
        if (!transport) {
            sh_debug("transport %s is not usable: %s", module->name, reason.text);
            sh_fail(error, "%s%s%s: %s", earlier.text, *earlier.text ? ", and " : "", module->name,
                    reason.text);
        } else if (chosen && !found.on_adapter) {
            memcpy(traits->passed_over, found.passed_over, sizeof traits->passed_over);
            close_module(transport);
        } else {
            if (chosen)
                close_module(chosen);
            chosen = transport;
            *traits = found;
        }
    }
    return chosen;
}

const struct sh_transport *sh_transport_open(const struct sh_transport_host *host,
                                             struct sh_transport_traits *traits,
                                             struct sh_error *error)
{
    if (sh_settings.transport_module)
        return open_file(sh_settings.transport_module, host, traits, error);
    return sh_transport_open_choice((enum sh_transport_choice)sh_settings.transport, host, traits,
                                    error);
}

const char *sh_transport_name(size_t index)
{
    return index < MODULE_COUNT ? modules[index].name : NULL;
}

const struct sh_transport *sh_transport_open_at(size_t index, const struct sh_transport_host *host,
                                                struct sh_transport_traits *traits,
                                                struct sh_error *error)
{
    return open_module(&modules[index], host, traits, error);
}
