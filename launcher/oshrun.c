#include "launcher/prterun.h"
#include "launcher/supervisor.h"

#include <fcntl.h>
#include <unistd.h>

/* Otherwise a pipe or a socket would take the place of a closed stream. */
static void open_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

int main(int argc, char **argv)
{
    static struct options options;
    open_standard_streams();
    options_parse(&options, argc > 0 ? argv + 1 : argv);
    hand_over_if_needed(&options);
    /* The PMIx server holds nothing that outlives this process, so it is not worth stopping. */
    _exit(supervise_job(&options));
}
