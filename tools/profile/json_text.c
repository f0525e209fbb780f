#include "tools/profile/json_text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the UTF-8 sequence of two or more bytes at `text`, or 0 if there is none. */
static size_t utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *text >= 0xf8   ? 0
                    : *text >= 0xf0 ? 4
                    : *text >= 0xe0 ? 3
                    : *text >= 0xc0 ? 2
                                    : 0;
    uint32_t code = *text & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

static void print_until(FILE *file, const char *string, unsigned char end)
{
    putc('"', file);
    for (const unsigned char *text = (const unsigned char *)string; *text && *text != end;) {
        size_t length = utf8_length(text);
        if (length)
            fwrite(text, 1, length, file);
        else if (*text >= 0x80)
            fputs("\\ufffd", file);
        else if (*text < ' ' || strchr("\"\\<>&", *text))
            fprintf(file, "\\u%04x", *text);
        else
            putc(*text, file);
        text += length ? length : 1;
    }
    putc('"', file);
}

void sh_json_print_string(FILE *file, const char *string)
{
    print_until(file, string, '\0');
}

void sh_json_print_lines(FILE *file, const char *lines)
{
    putc('[', file);
    for (const char *line = lines, *end; (end = strchr(line, '\n')); line = end + 1) {
        fputs(line > lines ? ", " : "", file);
        print_until(file, line, '\n');
    }
    putc(']', file);
}
