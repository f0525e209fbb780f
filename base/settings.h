/* The environment settings, parsed. */
#ifndef SH_BASE_SETTINGS_H
#define SH_BASE_SETTINGS_H

#include "base/diag.h"
#include "base/settings_table.h"

#include <stdint.h>
#include <stdio.h>

enum sh_backend_choice {
    SH_BACKEND_AUTO,
    SH_BACKEND_MMAP,
    SH_BACKEND_POSIX,
    SH_BACKEND_FILE,
    SH_BACKEND_SYSV,
    SH_BACKEND_VERBS,
    SH_BACKEND_XPMEM
};
enum sh_huge_pages_choice { SH_HUGE_PAGES_AUTO, SH_HUGE_PAGES_REQUIRE, SH_HUGE_PAGES_OFF };
enum sh_transport_choice { SH_TRANSPORT_AUTO, SH_TRANSPORT_UCX, SH_TRANSPORT_OFI };

struct sh_optional_size {
    bool given;
    size_t bytes;
};

/* The C type of each kind. Unset with no default, a value is zero or NULL. */
typedef struct sh_optional_size sh_setting_SIZE;
typedef bool sh_setting_PRESENCE;
typedef bool sh_setting_SWITCH;
typedef int sh_setting_CHOICE;
typedef int sh_setting_COUNT;
typedef uintptr_t sh_setting_ADDRESS;
typedef double sh_setting_SECONDS;
typedef char *sh_setting_TEXT;

struct sh_settings {
#define SH_SETTING_FIELD(field, name, kind, fallback, choices, help) sh_setting_##kind field;
    SH_SETTINGS(SH_SETTING_FIELD)
#undef SH_SETTING_FIELD
};

extern struct sh_settings sh_settings;

/* Reads the environment into sh_settings, and applies SHMEM_DEBUG. Fails at the first bad value. */
bool sh_settings_load(struct sh_error *error);

/* The parsers of two kinds, for oshrun. `text` has no blanks around it. */
bool sh_settings_read_switch(const char *text, bool *on);
bool sh_settings_read_seconds(const char *text, double *seconds);

/* Warns of each SYMHEAP_ variable that is no setting, naming the nearest one. */
void sh_settings_warn_unknown(void);

/* Each setting with its current value, its accepted values and its help. */
void sh_settings_print(FILE *stream);

/* The table, for whoever lists it in another form. */
struct sh_setting_info {
    const char *name, *fallback, *accepted, *help;
};
size_t sh_settings_count(void);
struct sh_setting_info sh_settings_info(size_t index);

#endif
