#include "runtime/job/languages.h"

#include "memheap/image.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STDIN_TRIES = 20, STDIN_RETRY_US = 500 };
/* gfortran's numbers for standard output, and for NEWUNIT, which counts down and reuses them. */
enum { OUTPUT_UNIT = 6, FIRST_NEW_UNIT = -10, MOST_NEW_UNITS = 1 << 16 };

/* False if a thread is blocked reading it, and not just passing through. */
static bool lock_stdin(void)
{
    for (int tries = 1; ftrylockfile(stdin) != 0; tries++) {
        if (tries == STDIN_TRIES)
            return false;
        usleep(STDIN_RETRY_US);
    }
    return true;
}

/* fflush(NULL) locks input streams too, and so waits for a thread that is blocked reading. */
void sh_flush_c_streams(void)
{
    fflush(stdout);
    fflush(stderr);
    if (lock_stdin()) {
        fflush(NULL);
        funlockfile(stdin);
    } else {
        fcloseall(); /* what exit does: in glibc it flushes, and closes nothing */
    }
}

static void *fortran_flush(void)
{
    return dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
}

void sh_flush_fortran_units(void)
{
    void (*flush)(int32_t * unit) = (void (*)(int32_t *))fortran_flush();
    if (!flush)
        return;
    flush(&(int32_t){OUTPUT_UNIT});
    for (int32_t unit = FIRST_NEW_UNIT; unit > FIRST_NEW_UNIT - MOST_NEW_UNITS; unit--)
        flush(&unit);
    flush(NULL); /* all that are not negative; last, as it waits for one that is being read */
}

/* A library that is linked statically exports nothing, but brings its strings. The last character
 * is apart, or a static libshmem would find its own. */
static bool executable_has_text(const char *start, char last)
{
    const struct sh_image *image = sh_image();
    size_t length = strlen(start);
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *header = &image->headers[i];
        if (header->p_type != PT_LOAD || (header->p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        const char *at = (const char *)(image->bias + header->p_vaddr),
                   *end = at + header->p_filesz;
        for (; (at = memmem(at, (size_t)(end - at), start, length)); at++) {
            if (at + length < end && at[length] == last)
                return true;
        }
    }
    return false;
}

bool sh_only_exit_can_flush(void)
{
    return dlsym(RTLD_DEFAULT, "_ZSt4cout") || dlsym(RTLD_DEFAULT, "_ZNSt3__14coutE") ||
           fortran_flush() || executable_has_text("basic_filebuf", 'I') ||
           executable_has_text("GFORTRAN_STDIN_UNI", 'T');
}
