#include "memheap/fingerprint.h"

#include "base/diag.h"
#include "memheap/image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + done, sh_min(sizeof word, size - done));
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t hash_of_layout(void)
{
    const struct sh_image *image = sh_image();
    uint64_t hash = 1;
    for (size_t i = 0; i < image->data_count; i++) {
        hash = mix(hash, image->data[i].pages.start - image->bias);
        hash = mix(hash, sh_range_size(image->data[i].pages));
    }
    return hash;
}

/* The addresses of the build ID's bytes. */
static struct sh_range find_build_id(void)
{
    const struct sh_image *image = sh_image();
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *header = &image->headers[i];
        uintptr_t at = image->bias + header->p_vaddr, end = at + header->p_memsz;
        size_t alignment = header->p_align == 8 ? 8 : 4;
        while (header->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const void *)at;
            uintptr_t content = sh_round_up(at + sizeof *note + note->n_namesz, alignment);
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return (struct sh_range){content, content + note->n_descsz};
            at = sh_round_up(content + note->n_descsz, alignment);
        }
    }
    return (struct sh_range){0};
}

uint64_t sh_fingerprint_of_build(void)
{
    struct sh_range id = find_build_id();
    size_t size = sh_range_size(id);
    return size ? mix_bytes(hash_of_layout(), (const char *)id.start, size) : 0;
}

/* Zeroes what `buffer`, which holds the range `held`, has of the range `ignored`. */
static void blank(char *buffer, struct sh_range held, struct sh_range ignored)
{
    struct sh_range both = sh_range_overlap(held, ignored);
    if (sh_range_size(both))
        memset(buffer + (both.start - held.start), 0, sh_range_size(both));
}

static uint64_t mix_segment(uint64_t hash, int file, const ElfW(Phdr) * header, struct sh_range id)
{
    /* It locates the section table, which stripping moves. */
    const struct sh_range file_header = {0, sizeof(ElfW(Ehdr))};
    char buffer[16384];
    for (size_t done = 0; done < header->p_filesz; done += sizeof buffer) {
        size_t size = sh_min(sizeof buffer, header->p_filesz - done);
        size_t offset = header->p_offset + done;
        uintptr_t address = sh_image()->bias + header->p_vaddr + done;
        if (pread(file, buffer, size, (off_t)offset) != (ssize_t)size) {
            sh_debug("cannot read the executable, so only its layout is compared");
            return hash;
        }
        blank(buffer, (struct sh_range){offset, offset + size}, file_header);
        blank(buffer, (struct sh_range){address, address + size}, id);
        hash = mix_bytes(hash, buffer, size);
    }
    return hash;
}

/* From the file, because memory has relocations, and perhaps a debugger's breakpoints. */
uint64_t sh_fingerprint_of_contents(void)
{
    const struct sh_image *image = sh_image();
    struct sh_range id = find_build_id();
    uint64_t hash = hash_of_layout();
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < image->header_count; i++) {
        if (image->headers[i].p_type == PT_LOAD)
            hash = mix_segment(hash, file, &image->headers[i], id);
    }
    if (file >= 0)
        close(file);
    return hash;
}
