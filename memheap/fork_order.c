/* pthread_atfork is a stub within each program and library, which calls glibc's __register_atfork.
 * Standing in for that lets this file register first, whoever asks first. */
#include "memheap/fork_order.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>

/* A sanitizer registers its handlers before its own memory is ready. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void handler(void);
typedef int registrar(handler *prepare, handler *parent, handler *child, void *object);

static const struct sh_fork_handlers *installed;
/* Set before there is a second thread: at the latest, by sh_fork_order_install. */
static registrar *register_with_libc;
static bool is_registered;

static void prepare(void)
{
    if (installed)
        installed->prepare();
}

static void in_parent(void)
{
    if (installed)
        installed->parent();
}

static void in_child(void)
{
    if (installed)
        installed->child();
}

BEFORE_SANITIZERS static void register_own_handlers(void)
{
    if (register_with_libc)
        return;
    register_with_libc = (registrar *)dlsym(RTLD_NEXT, "__register_atfork");
    if (register_with_libc)
        is_registered = register_with_libc(prepare, in_parent, in_child, NULL) == 0;
}

BEFORE_SANITIZERS static int register_in_turn(handler *before, handler *parent, handler *child,
                                              void *object)
{
    register_own_handlers();
    return register_with_libc ? register_with_libc(before, parent, child, object) : ENOMEM;
}

/* Weak, to give way to a C library that is linked statically. */
extern registrar __register_atfork
    __attribute__((weak, alias("register_in_turn"), visibility("default")));

#ifdef PIC
/* A weak reference, such as tcmalloc's, gets no stub and finds an old pthread_atfork in glibc. Like
 * that one, this is not its name's default version, so the linker still gives others their stub. */
__attribute__((visibility("default"))) int sh_stubless_atfork(handler *before, handler *parent,
                                                              handler *child);
BEFORE_SANITIZERS int sh_stubless_atfork(handler *before, handler *parent, handler *child)
{
    return register_in_turn(before, parent, child, NULL);
}
__asm__(".symver sh_stubless_atfork, pthread_atfork@SYMHEAP_1.0");
#endif

bool sh_fork_order_is_innermost(void)
{
    return __register_atfork == register_in_turn;
}

bool sh_fork_order_install(const struct sh_fork_handlers *handlers)
{
    installed = handlers;
    if (!sh_fork_order_is_innermost())
        return pthread_atfork(prepare, in_parent, in_child) == 0;
    register_own_handlers();
    return is_registered;
}
