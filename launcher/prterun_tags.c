#include "launcher/prterun_tags.h"

#include "launcher/lines.h"
#include "launcher/support.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 8, RULE_LENGTH = 74 };

static struct reader {
    char *undecided; /* may be the start of a piece */
    size_t undecided_size;
} readers[2];

struct piece {
    enum { CHANNEL_OUT, CHANNEL_ERR, CHANNEL_DIAG } channel;
    bool names_job;
    int rank; /* or NO_PE */
    char *text, *text_end;
};

/* Each step of a match does nothing once one has failed. */
struct match {
    char *at, *end;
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

/* Returns whether the text was there. If it was not, the match goes on from the same place. */
static bool match_optional(struct match *match, const char *text)
{
    struct match attempt = *match;
    match_text(&attempt, text);
    if (!attempt.has_failed || attempt.needs_more)
        *match = attempt;
    return !attempt.has_failed;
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

/* "<prterun>" or "</prterun>", by whatever name it was called, or the end of a piece. */
static void match_bare_tag(struct match *match)
{
    match_text(match, "<");
    match_word(match, '>');
    match_text(match, ">\n");
}

/* Sets piece->text as soon as the opening tag is whole. */
static void match_piece(struct match *match, struct piece *piece)
{
    static const char closing[] = "</std";
    match_text(match, "<std");
    if (match_optional(match, "err"))
        piece->channel = CHANNEL_ERR;
    else if (match_optional(match, "diag"))
        piece->channel = CHANNEL_DIAG;
    else
        match_text(match, "out");
    piece->names_job = match_optional(match, " nspace=\"");
    if (piece->names_job) {
        match_word(match, '"');
        match_text(match, "\"");
    }
    match_text(match, " rank=\"");
    piece->rank = NO_PE;
    if (goes_on(match) && isdigit((unsigned char)*match->at))
        piece->rank = match_number(match);
    else
        match_word(match, '"');
    match_text(match, "\">");
    if (match->has_failed)
        return;
    piece->text = match->at;
    char *found = memmem(match->at, (size_t)(match->end - match->at), closing, strlen(closing));
    piece->text_end = match->at = found ? found : match->end;
    match_bare_tag(match);
}

/* PMIx 5 writes "&ap;" for "&amp;", and bytes above 127 as negative numbers. */
static char match_entity(struct match *match)
{
    match_text(match, "&");
    if (match_optional(match, "lt;"))
        return '<';
    if (match_optional(match, "gt;"))
        return '>';
    if (match_optional(match, "ap;") || match_optional(match, "amp;"))
        return '&';
    match_text(match, "#");
    int sign = match_optional(match, "-") ? -1 : 1;
    int number = sign * match_number(match);
    match_text(match, ";");
    return (char)number;
}

/* In place. A bare NUL is padding, and a bare tag is another thread's, within a long write. */
static void unescape(struct piece *piece)
{
    char *out = piece->text;
    for (char *at = piece->text; at < piece->text_end;) {
        if (*at != '&' && *at != '<' && *at != '\0') {
            *out++ = *at++;
            continue;
        }
        struct match match = {.at = at, .end = piece->text_end};
        if (*at == '&') {
            char byte = match_entity(&match);
            if (!match.has_failed)
                *out++ = byte;
        } else {
            match_bare_tag(&match);
        }
        if (match.has_failed && *at != '\0')
            *out++ = *at;
        at = match.has_failed ? at + 1 : match.at;
    }
    piece->text_end = out;
}

static bool is_rule(const struct piece *piece)
{
    return piece->text_end - piece->text == RULE_LENGTH + 1 && piece->text[RULE_LENGTH] == '\n' &&
           strspn(piece->text, "-") == RULE_LENGTH;
}

/* The messages of prterun and its daemons lack the nspace too, and have the daemon's rank, which
 * is 0 for prterun. Those of a daemon stand between two rules. A message ends with a NUL, which
 * comes with the next piece on stderr, whoever wrote that. */
static int author_of_error(struct piece *piece)
{
    static bool is_between_rules, follows_message;
    if (follows_message && piece->text < piece->text_end && *piece->text == '\0')
        piece->text++;
    bool is_border = !piece->names_job && is_rule(piece);
    is_between_rules ^= is_border;
    follows_message = !piece->names_job && (piece->rank == 0 || is_border || is_between_rules);
    return follows_message ? NO_PE : piece->rank;
}

static bool hand_on(int pe, int fd, const char *start, const char *end)
{
    return start == end || lines_add((struct origin){pe, fd}, start, (size_t)(end - start));
}

static bool hand_on_piece(int fd, struct piece *piece)
{
    unescape(piece);
    int pe = piece->channel == CHANNEL_OUT   ? piece->rank
             : piece->channel == CHANNEL_ERR ? author_of_error(piece)
                                             : NO_PE;
    return hand_on(pe, fd, piece->text, piece->text_end);
}

/* Text outside the pieces is from prterun or ssh. */
static bool sort(int fd, struct reader *reader, bool is_last)
{
    char *start = reader->undecided, *end = start + reader->undecided_size, *at = start;
    bool has_reader = true;
    while ((at = memchr(at, '<', (size_t)(end - at)))) {
        struct piece piece = {0};
        struct match match = {.at = at, .end = end};
        match_piece(&match, &piece);
        if (!piece.text && !match.needs_more && fd == STDOUT_FILENO) {
            match = (struct match){.at = at, .end = end};
            match_bare_tag(&match);
        }
        if (match.needs_more && !is_last)
            break;
        if (match.has_failed && !piece.text) {
            at++;
            continue;
        }
        has_reader &= hand_on(NO_PE, fd, start, at);
        if (piece.text)
            has_reader &= hand_on_piece(fd, &piece);
        start = at = match.at;
    }
    char *undecided = at ? at : end;
    has_reader &= hand_on(NO_PE, fd, start, undecided);
    reader->undecided_size = (size_t)(end - undecided);
    memmove(reader->undecided, undecided, reader->undecided_size);
    return has_reader;
}

bool prterun_tags_sort(int fd, const char *bytes, size_t size)
{
    struct reader *reader = &readers[fd == STDERR_FILENO];
    reader->undecided = resize(reader->undecided, reader->undecided_size + size, 1);
    memcpy(reader->undecided + reader->undecided_size, bytes, size);
    reader->undecided_size += size;
    return sort(fd, reader, false);
}

void prterun_tags_flush(int fd)
{
    struct reader *reader = &readers[fd == STDERR_FILENO];
    if (reader->undecided_size)
        sort(fd, reader, true);
}
