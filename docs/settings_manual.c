/* Prints the settings table as docs/settings.md or as docs/man/symheap.7. `make settings-manual`
 * rewrites both, and a test fails while they are out of date. */
#include "base/settings.h"

#include <string.h>

static const char rules[] =
    "Settings are environment variables. Give every PE the same ones.\n"
    "Values ignore case and surrounding blanks, and an empty value counts as unset,\n"
    "except that SHMEM_VERSION, SHMEM_INFO and SHMEM_DEBUG are on whenever they exist.\n"
    "A bad value stops the job and lists the good ones.\n"
    "An unknown SYMHEAP_ name gets a warning with the nearest match.\n"
    "A choice of auto may fall back, and SHMEM_DEBUG says why;\n"
    "a value chosen by name works or fails.\n"
    "Each SHMEM_ setting also has its old SMA_ name, which loses if both are set.\n";

static void print_markdown(void)
{
    printf("# Settings\n\n%s\n| Setting | Values | Default | Meaning |\n|---|---|---|---|\n",
           rules);
    for (size_t i = 0; i < sh_settings_count(); i++) {
        struct sh_setting_info info = sh_settings_info(i);
        printf("| `%s` | %s | %s | %s |\n", info.name, info.accepted,
               *info.fallback ? info.fallback : "unset", info.help);
    }
}

static void print_roff(void)
{
    printf(".TH SYMHEAP 7 \"\" Symheap\n.SH NAME\n"
           "symheap \\- settings of the Symheap OpenSHMEM runtime\n"
           ".SH DESCRIPTION\n%s.SH ENVIRONMENT\n",
           rules);
    for (size_t i = 0; i < sh_settings_count(); i++) {
        struct sh_setting_info info = sh_settings_info(i);
        printf(".TP\n.B %s\n%s\nValues: %s.\n", info.name, info.help, info.accepted);
        if (*info.fallback)
            printf("Default: %s.\n", info.fallback);
    }
    puts(".SH SEE ALSO\n.BR oshcc (1),\n.BR oshfort (1),\n.BR oshinfo (1),\n.BR oshrun (1),\n"
         ".BR shmemx_alltoallvmem (3),\n.BR shmemx_forall (3),\n.BR shmemx_heap_info (3),\n"
         ".BR shmemx_req_wait (3),\n.BR shmemx_wtime (3)");
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "man") == 0)
        print_roff();
    else
        print_markdown();
    return 0;
}
