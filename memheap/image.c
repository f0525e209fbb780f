#include "memheap/image.h"

#include "base/machine.h"
#include "memheap/reserve.h"

#include <link.h>
#include <pthread.h>

static struct sh_image image;

static struct sh_range loaded_range(const struct dl_phdr_info *object, const ElfW(Phdr) * header)
{
    uintptr_t start = object->dlpi_addr + header->p_vaddr;
    return (struct sh_range){start, start + header->p_memsz};
}

static void add_constant(struct sh_range range)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_CONSTANT; i++) {
        if (!sh_range_size(image.constant[i])) {
            image.constant[i] = range;
            return;
        }
    }
}

static void add_data(struct sh_range range, uintptr_t file_end)
{
    size_t page = sh_page_size();
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        struct sh_image_data *data = &image.data[i];
        if (!sh_range_size(data->pages)) {
            data->pages = sh_range_outward(range, page);
            data->bss = sh_max(sh_round_up(file_end, page), data->pages.start);
            return;
        }
    }
}

static void mix_into_fingerprint(uint64_t value)
{
    image.fingerprint = (image.fingerprint ^ value) * 0x9e3779b97f4a7c15;
    image.fingerprint ^= image.fingerprint >> 29;
}

static int read_first_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    struct sh_range relro = {0};
    image.holds_libc = true;
    for (const ElfW(Phdr) *header = first; header < end; header++) {
        if (header->p_type == PT_INTERP)
            image.holds_libc = false;
        if (header->p_type == PT_GNU_RELRO)
            relro = loaded_range(object, header);
    }
    add_constant(relro);
    for (const ElfW(Phdr) *header = first; header < end; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        struct sh_range range = loaded_range(object, header);
        if (!(header->p_flags & PF_W)) {
            add_constant(range);
            continue;
        }
        uintptr_t file_end = range.start + header->p_filesz;
        if (sh_range_size(sh_range_overlap(range, relro)))
            range.start = relro.end;
        if (!sh_range_size(range))
            continue;
        add_data(range, file_end);
        mix_into_fingerprint(header->p_vaddr);
        mix_into_fingerprint(header->p_filesz);
        mix_into_fingerprint(header->p_memsz);
    }
    return 1;
}

static void read_image(void)
{
    dl_iterate_phdr(read_first_object, NULL);
}

const struct sh_image *sh_image(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_image);
    return &image;
}
