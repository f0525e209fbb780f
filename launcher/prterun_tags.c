#include "launcher/prterun_tags.h"

#include "launcher/lines.h"
#include "launcher/support.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 8 };

static struct reader {
    bool is_in_piece; /* a piece ends with a newline, or at the next tag */
    int pe;
    char *undecided; /* may be the start of a tag */
    size_t undecided_size;
} readers[2];

/* As the first tag has it, up to the '@'. It holds prterun's process id, so a PE's own text does
 * not pass for a tag. */
static char *job_name;

/* Each step of a match does nothing once one has failed. */
struct match {
    const char *at, *end;
    bool has_failed, needs_more;
};

static bool goes_on(struct match *match)
{
    if (!match->has_failed && match->at == match->end)
        match->has_failed = match->needs_more = true;
    return !match->has_failed;
}

static void match_text(struct match *match, const char *text)
{
    while (*text && goes_on(match))
        match->has_failed = *match->at++ != *text++;
}

static int match_number(struct match *match)
{
    int number = 0, digits = 0;
    for (; digits < MOST_DIGITS && goes_on(match) && isdigit((unsigned char)*match->at); digits++)
        number = 10 * number + (*match->at++ - '0');
    match->has_failed |= digits == 0;
    return number;
}

static void match_word(struct match *match, char end)
{
    for (int i = 0; i < LONGEST_NAME && goes_on(match) && *match->at != end &&
                    isgraph((unsigned char)*match->at);
         i++)
        match->at++;
}

/* Returns the tag's PE. */
static int match_tag(struct match *match)
{
    match_text(match, "[");
    const char *name = match->at;
    if (job_name)
        match_text(match, job_name);
    else
        match_word(match, '@');
    int name_length = (int)(match->at - name);
    match_text(match, "@");
    match_number(match);
    match_text(match, ",");
    int pe = match_number(match);
    match_text(match, "]<std");
    match_word(match, '>');
    match_text(match, ">: ");
    if (!match->has_failed && !job_name)
        job_name = format_text("%.*s", name_length, name);
    return pe;
}

static bool hand_on(int fd, const char *start, const char *end)
{
    struct reader *reader = &readers[fd == STDERR_FILENO];
    if (start == end)
        return true;
    struct origin origin = {reader->is_in_piece ? reader->pe : NO_PE, fd};
    reader->is_in_piece &= end[-1] != '\n';
    return lines_add(origin, start, (size_t)(end - start));
}

bool prterun_tags_sort(int fd, const char *bytes, size_t size)
{
    struct reader *reader = &readers[fd == STDERR_FILENO];
    reader->undecided = resize(reader->undecided, reader->undecided_size + size, 1);
    const char *end = mempcpy(reader->undecided + reader->undecided_size, bytes, size);
    const char *start = reader->undecided, *at = start;
    bool has_reader = true;
    while (at < end) {
        struct match match = {at, end, .has_failed = *at != '['};
        int pe = match.has_failed ? NO_PE : match_tag(&match);
        if (match.needs_more)
            break;
        if (!match.has_failed) {
            has_reader &= hand_on(fd, start, at);
            reader->is_in_piece = true;
            reader->pe = pe;
            start = at = match.at;
        } else if (*at++ == '\n') {
            has_reader &= hand_on(fd, start, at);
            start = at;
        }
    }
    has_reader &= hand_on(fd, start, at);
    reader->undecided_size = (size_t)(end - at);
    memmove(reader->undecided, at, reader->undecided_size);
    return has_reader;
}

void prterun_tags_flush(int fd)
{
    struct reader *reader = &readers[fd == STDERR_FILENO];
    if (reader->undecided_size)
        hand_on(fd, reader->undecided, reader->undecided + reader->undecided_size);
    reader->undecided_size = 0;
}
