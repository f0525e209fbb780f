#include "tools/record/symbols.h"

#include "config.h"
#include "tools/record/hash.h"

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

static void add_offset(struct sh_text *text, const struct link_map *object, const char *call)
{
    sh_text_add(text, "%s+0x%" PRIxPTR,
                last_part(*object->l_name ? object->l_name : program_invocation_name),
                (uintptr_t)call - (uintptr_t)object->l_addr);
}

/* From `start` on. A file's name must not drive the terminal, or pass for two lines. */
static void end_line(struct sh_text *text, size_t start)
{
    for (char *c = text->text + start; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    sh_text_add(text, "\n");
}

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <search.h>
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
    return strstr(file, "symheap/overloads.h") || strstr(file, "symheap/inline.h") ||
           strstr(file, "symheap/forall.h");
}

enum { MOST_INLINED = 12 };

/* The functions that an instruction belongs to, the innermost first, less our headers' own. */
struct functions {
    struct function {
        const char *name; /* or NULL */
        struct position position;
    } list[MOST_INLINED];
    size_t count;
};

static void add_function(struct functions *functions, const char *name, struct position position)
{
    if (position.file && position.line > 0 && !is_our_header(position.file) &&
        functions->count < MOST_INLINED)
        functions->list[functions->count++] = (struct function){name, position};
}

/* Reads every entry. For functions that dwarf_getscopes overlooks, because they lie within a
 * Fortran module or another function. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program's scopes */
static bool find_innermost(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Die *found)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (find_innermost(&entry, address, found))
            return true;
        if (dwarf_haspc(&entry, address) == 1) {
            *found = entry;
            return true;
        }
    }
    return false;
}

/* The innermost first, for the caller to free. */
static int scopes_at(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes)
{
    Dwarf_Die *usual = NULL, innermost;
    bool found = dwarf_getscopes(unit, address, &usual) > 0 && dwarf_tag(usual) != dwarf_tag(unit);
    if (found)
        innermost = *usual;
    free(usual);
    return found || find_innermost(unit, address, &innermost)
               ? dwarf_getscopes_die(&innermost, scopes)
               : 0;
}

/* The caller holds the lock. The names last as long as the process. */
static struct functions functions_at(Dwfl_Module *module, Dwarf_Addr address)
{
    struct functions functions = {.count = 0};
    struct position position = {NULL, 0};
    Dwarf_Die *unit = module ? unit_at(module, &address) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    if (!line || dwarf_lineno(line, &position.line) != 0)
        return functions;
    position.file = dwarf_linesrc(line, NULL, NULL);
    Dwarf_Die *scopes = NULL;
    int count = scopes_at(unit, address, &scopes), i = 0;
    for (; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        add_function(&functions, dwarf_diename(&scopes[i]), position);
        position = called_from(unit, &scopes[i]);
    }
    add_function(&functions, i < count ? dwarf_diename(&scopes[i]) : NULL, position);
    free(scopes);
    return functions;
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
           (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

/* Kept, since stacks share most of their frames, and a search reads a whole unit. */
static struct functions look_up(const struct link_map *object, uintptr_t address)
{
    static void *tree;
    struct known {
        uintptr_t address;
        const struct link_map *object; /* another may have been loaded there since */
        struct functions functions;
    };
    pthread_mutex_lock(&lock);
    struct known **found = tfind(&address, &tree, compare_addresses);
    struct known *known = found ? *found : sh_alloc(1, sizeof *known);
    if (known->object != object)
        *known = (struct known){address, object, functions_at(module_of(object), address)};
    tsearch(known, &tree, compare_addresses);
    struct functions functions = known->functions;
    pthread_mutex_unlock(&lock);
    return functions;
}

static void add_position(struct sh_text *text, struct position position)
{
    sh_text_add(text, "%s:%d", last_part(position.file), position.line);
}

static const char *symbol_at(const struct link_map *object, uintptr_t address)
{
    pthread_mutex_lock(&lock);
    Dwfl_Module *module = module_of(object);
    const char *name = module ? dwfl_module_addrname(module, address) : NULL;
    pthread_mutex_unlock(&lock);
    return name;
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
    struct functions functions = look_up(object, (uintptr_t)call);
    if (functions.count) {
        add_position(&text, functions.list[0].position);
        return text;
    }
#endif
    add_offset(&text, object, call);
    return text;
}

static bool is_plumbing(const struct link_map *object)
{
    static const char *const names[] = {"libshmem", "libc.so", "libpthread.so", "ld-linux",
                                        "libgomp",  "libomp",  "libstdc++"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(last_part(object->l_name), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

bool sh_add_functions(struct sh_text *text, const void *caller)
{
    const char *call = (const char *)caller - 1;
    const struct link_map *object = object_at(call);
    if (!object || is_plumbing(object))
        return false;
    struct sh_text name = {""};
#ifdef HAVE_LIBDW
    struct functions functions = look_up(object, (uintptr_t)call);
    for (const struct function *f = functions.list; f < functions.list + functions.count; f++) {
        size_t start = strlen(text->text);
        sh_text_add(text, "in %.48s at ", f->name ? f->name : "?");
        add_position(text, f->position);
        end_line(text, start);
    }
    const char *symbol = symbol_at(object, (uintptr_t)call);
    if (functions.count)
        return !symbol || strcmp(symbol, "main") != 0;
    sh_text_add(&name, "%s", symbol ? symbol : "");
    demangle(&name);
#endif
    size_t start = strlen(text->text);
    sh_text_add(text, "%s%.48s%sat ", *name.text ? "in " : "", name.text, *name.text ? " " : "");
    add_offset(text, object, call);
    end_line(text, start);
    return strcmp(name.text, "main") != 0;
}

enum { OFFSET_BITS = 40 };

static uint64_t number_of(const char *object_name)
{
    return sh_hash_mix(0, sh_hash_text(last_part(object_name))) >> OFFSET_BITS << OFFSET_BITS;
}

uint64_t sh_code_number(const void *address)
{
    const struct link_map *object = object_at(address);
    return object ? number_of(object->l_name) | ((uintptr_t)address - object->l_addr) : 0;
}

static int add_bias(struct dl_phdr_info *object, size_t size, void *number)
{
    (void)size;
    uint64_t offset = *(uint64_t *)number ^ number_of(object->dlpi_name);
    if (offset >> OFFSET_BITS)
        return false;
    *(uint64_t *)number = object->dlpi_addr + offset;
    return true;
}

const void *sh_code_address(uint64_t number)
{
    return number && dl_iterate_phdr(add_bias, &number) ? (const void *)(uintptr_t)number : NULL;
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
