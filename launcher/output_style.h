/* What the command line asks of the PEs' output. */
#ifndef SH_LAUNCHER_OUTPUT_STYLE_H
#define SH_LAUNCHER_OUTPUT_STYLE_H

#include <stdbool.h>

enum tag { TAG_NONE, TAG_OPEN_MPI, TAG_HYDRA };

struct output_style {
    enum tag tag;
    bool has_timestamps;
    const char *folder; /* for each PE's files, or NULL */
    bool only_files;
};

static inline bool output_is_styled(const struct output_style *style)
{
    return style->tag != TAG_NONE || style->has_timestamps || style->folder;
}

#endif
