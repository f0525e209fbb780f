#include "tools/record/symbols.h"

#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const struct link_map *object_at(const void *address)
{
    Dl_info info;
    struct link_map *object;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* libdw is not thread-safe */

/* Opens each executable or library once. The caller holds the lock. */
static Dwfl_Module *module_of(const struct link_map *object)
{
    /* Not libdw's standard search, which may ask a debuginfod server. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    static struct opened {
        const struct link_map *object;
        uintptr_t bias;
        Dwfl *dwfl;
        Dwfl_Module *module;
        struct opened *next;
    } * first;

    for (const struct opened *known = first; known; known = known->next) {
        if (known->object == object && known->bias == object->l_addr)
            return known->module;
    }
    struct opened *opened = sh_alloc(1, sizeof *opened);
    *opened = (struct opened){object, object->l_addr, dwfl_begin(&callbacks), NULL, first};
    first = opened;
    if (opened->dwfl) {
        const char *path = *object->l_name ? object->l_name : "/proc/self/exe";
        opened->module = dwfl_report_elf(opened->dwfl, path, path, -1, object->l_addr, true);
        dwfl_report_end(opened->dwfl, NULL, NULL);
    }
    return opened->module;
}

/* Tries every unit, because Clang writes no index of their addresses. Makes `address` relative. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr *address)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        if (dwarf_haspc(unit, *address - bias) == 1) {
            *address -= bias;
            return unit;
        }
    }
    return NULL;
}

struct position {
    const char *file;
    int line;
};

static Dwarf_Word attribute_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

/* Where the inlined function that is `scope` was called. */
static struct position called_from(Dwarf_Die *unit, Dwarf_Die *scope)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct position){NULL, 0};
    return (struct position){dwarf_filesrc(files, attribute_of(scope, DW_AT_call_file), NULL, NULL),
                             (int)attribute_of(scope, DW_AT_call_line)};
}

/* The parts of shmem.h whose functions are inlined into the program. */
static bool is_our_header(const char *file)
{
    return strstr(file, "symheap/overloads.h") || strstr(file, "symheap/inline.h");
}

/* Steps out of our own inlined functions, from the innermost on. */
static struct position outside_headers(Dwarf_Die *unit, Dwarf_Addr address,
                                       struct position position)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && position.file && is_our_header(position.file); i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            position = called_from(unit, &scopes[i]);
    }
    free(innermost);
    free(scopes);
    return position;
}

static struct position position_at(Dwfl_Module *module, Dwarf_Addr address)
{
    struct position position = {NULL, 0};
    Dwarf_Die *unit = module ? unit_at(module, &address) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    if (line && dwarf_lineno(line, &position.line) == 0)
        position.file = dwarf_linesrc(line, NULL, NULL);
    if (position.file && is_our_header(position.file))
        return outside_headers(unit, address, position);
    return position;
}

static bool add_line(struct sh_text *text, const struct link_map *object, uintptr_t address)
{
    pthread_mutex_lock(&lock);
    struct position position = position_at(module_of(object), address);
    bool found = position.file && position.line > 0;
    if (found)
        sh_text_add(text, "%s:%d", last_part(position.file), position.line);
    pthread_mutex_unlock(&lock);
    return found;
}

/* Borrows the C++ library's demangler, which a C++ program need not have loaded. */
static void demangle(struct sh_text *name)
{
    if (strncmp(name->text, "_Z", 2) != 0)
        return;
    typedef char *(*demangler)(const char *mangled, char *buffer, size_t *length, int *status);
    void *symbol = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    void *library = symbol ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    if (library) {
        symbol = dlsym(library, "__cxa_demangle");
        dlclose(library);
    }
    int status;
    char *plain = symbol ? ((demangler)symbol)(name->text, NULL, NULL, &status) : NULL;
    if (plain) {
        *name = (struct sh_text){""};
        sh_text_add(name, "%s", plain);
    }
    free(plain);
}

static bool add_variable(struct sh_text *text, const struct link_map *object, uintptr_t address)
{
    pthread_mutex_lock(&lock);
    Dwfl_Module *module = module_of(object);
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        module ? dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
    bool found = name && offset < symbol.st_size;
    if (found) {
        const char *in_module = strstr(name, "_MOD_"); /* gfortran's "__grid_MOD_flag" */
        if (in_module && strncmp(name, "__", 2) == 0)
            name = in_module + strlen("_MOD_");
        /* GCC calls a function's static "flag.2", and Clang "main.flag". */
        const char *dot = strrchr(name, '.');
        size_t length = dot && dot[1] >= '0' && dot[1] <= '9' ? (size_t)(dot - name) : strlen(name);
        sh_text_add(text, "%.*s", (int)length, name);
    }
    pthread_mutex_unlock(&lock);
    demangle(text); /* outside the lock, as it takes the dynamic linker's */
    if (found && offset)
        sh_text_add(text, "+%" PRIu64, offset);
    return found;
}
#endif

struct sh_text sh_site_text(const void *caller)
{
    if (!caller)
        return (struct sh_text){"exit"};
    struct sh_text text = {""};
    const char *call = (const char *)caller - 1; /* the return address may be on the next line */
    const struct link_map *object = object_at(call);
    if (!object) {
        sh_text_add(&text, "%p", caller);
        return text;
    }
    /* Only a body's tail call returns into the tools' own library. */
    static char within_tools;
    if (*object->l_name && object == object_at(&within_tools))
        return (struct sh_text){"the end of a shmemx_forall body"};
#ifdef HAVE_LIBDW
    if (add_line(&text, object, (uintptr_t)call))
        return text;
#endif
    sh_text_add(&text, "%s+0x%" PRIxPTR,
                last_part(*object->l_name ? object->l_name : program_invocation_name),
                (uintptr_t)call - (uintptr_t)object->l_addr);
    return text;
}

struct sh_text sh_address_text(const void *address)
{
    struct sh_text text = {""};
#ifdef HAVE_LIBDW
    const struct link_map *object = object_at(address);
    if (object && add_variable(&text, object, (uintptr_t)address))
        return text;
#endif
    if (address)
        sh_text_add(&text, "%p", address);
    else
        sh_text_add(&text, "NULL");
    return text;
}
