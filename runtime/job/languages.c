#include "runtime/job/languages.h"

#include "memheap/image.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* fflush(NULL) locks input streams too, and so waits for a thread that is blocked reading. */
void sh_flush_c_streams(void)
{
    fflush(stdout);
    fflush(stderr);
    if (ftrylockfile(stdin) == 0) {
        fflush(NULL);
        funlockfile(stdin);
    } else {
        fcloseall(); /* what exit does: in glibc it flushes, and closes nothing */
    }
}

void sh_flush_fortran_units(void)
{
    void (*flush)(int32_t * unit) = (void (*)(int32_t *))dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
    if (flush)
        flush(NULL);
}

/* A C++ library that is linked statically exports nothing, but brings its classes' names. */
static bool executable_names_file_streams(void)
{
    static const char name[] = "basic_filebuf";
    const struct sh_image *image = sh_image();
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *header = &image->headers[i];
        if (header->p_type != PT_LOAD || (header->p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        const char *at = (const char *)(image->bias + header->p_vaddr),
                   *end = at + header->p_filesz;
        for (; (at = memmem(at, (size_t)(end - at), name, strlen(name))); at++) {
            if (at + strlen(name) < end && at[strlen(name)] == 'I') /* a template's arguments */
                return true;
        }
    }
    return false;
}

bool sh_program_has_cxx_streams(void)
{
    return dlsym(RTLD_DEFAULT, "_ZSt4cout") || dlsym(RTLD_DEFAULT, "_ZNSt3__14coutE") ||
           executable_names_file_streams();
}
