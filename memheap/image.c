#include "memheap/image.h"

#include "base/machine.h"

#include <pthread.h>

static struct sh_image image;

static struct sh_range loaded_range(const ElfW(Phdr) * header)
{
    uintptr_t start = image.bias + header->p_vaddr;
    return (struct sh_range){start, start + header->p_memsz};
}

/* What stays writable once the loader has protected the relocated constants. */
static struct sh_range writable_range(const ElfW(Phdr) * header)
{
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
        return (struct sh_range){0};
    struct sh_range range = loaded_range(header);
    if (sh_range_size(sh_range_overlap(range, image.relro)))
        range.start = image.relro.end;
    return range;
}

static void add_data(const ElfW(Phdr) * header, bool is_ordinary)
{
    size_t page = sh_page_size();
    struct sh_range pages = sh_range_outward(writable_range(header), page);
    uintptr_t file_end = sh_round_up(loaded_range(header).start + header->p_filesz, page);
    struct sh_image_data data = {pages, sh_max(file_end, pages.start), is_ordinary};
    struct sh_image_data *last = image.data_count ? &image.data[image.data_count - 1] : NULL;
    if (last && last->pages.end > pages.start) { /* they share a page */
        last->pages.end = pages.end;
        last->bss = data.bss;
    } else if (image.data_count < SH_IMAGE_MAX_DATA) {
        image.data[image.data_count++] = data;
    } else {
        image.data_left_out++;
    }
}

/* Linkers put .data and .bss in the first writable segments after the code. */
static void find_data(void)
{
    enum { BEFORE_CODE, AFTER_CODE, AMONG_ORDINARY, BEYOND } stage = BEFORE_CODE;
    uintptr_t previous_end = 0;
    for (size_t i = 0; i < image.header_count; i++) {
        const ElfW(Phdr) *header = &image.headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        struct sh_range loaded = loaded_range(header);
        bool is_data = sh_range_size(writable_range(header)) > 0;
        bool is_near = loaded.start - previous_end <= 2 * sh_max(header->p_align, sh_page_size());
        if (stage == BEFORE_CODE && header->p_flags & PF_X)
            stage = AFTER_CODE;
        if (stage == AFTER_CODE && is_data)
            stage = AMONG_ORDINARY;
        else if (stage == AMONG_ORDINARY && !(is_data && is_near))
            stage = BEYOND;
        if (is_data)
            add_data(header, stage == AMONG_ORDINARY);
        previous_end = loaded.end;
    }
}

static int read_first_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    image.headers = object->dlpi_phdr;
    image.header_count = object->dlpi_phnum;
    image.bias = object->dlpi_addr;
    return 1;
}

static void read_image(void)
{
    dl_iterate_phdr(read_first_object, NULL);
    image.holds_libc = true;
    for (size_t i = 0; i < image.header_count; i++) {
        if (image.headers[i].p_type == PT_INTERP)
            image.holds_libc = false;
        if (image.headers[i].p_type == PT_GNU_RELRO)
            image.relro = loaded_range(&image.headers[i]);
    }
    find_data();
}

const struct sh_image *sh_image(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_image);
    return &image;
}

static bool holds(struct sh_range range, const void *address, size_t bytes)
{
    uintptr_t start = (uintptr_t)address;
    return start >= range.start && start < range.end && bytes <= range.end - start;
}

bool sh_image_holds_data(const void *address, size_t bytes)
{
    for (size_t i = 0, count = sh_image()->data_count; i < count; i++) {
        if (holds(image.data[i].pages, address, bytes))
            return true;
    }
    return false;
}

bool sh_image_holds_constant(const void *address, size_t bytes)
{
    for (size_t i = 0, count = sh_image()->header_count; i < count; i++) {
        const ElfW(Phdr) *header = &image.headers[i];
        if (header->p_type == PT_LOAD && !(header->p_flags & PF_W) &&
            holds(loaded_range(header), address, bytes))
            return true;
    }
    return holds(image.relro, address, bytes);
}
