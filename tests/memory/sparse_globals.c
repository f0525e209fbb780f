/* Large arrays that are hardly touched cost little at start-up and in a fork. */
#include "memory.h"

#include <sys/wait.h>

#define ZEROS (512 * MIB)
#define INITIALISED (48 * MIB)

static char zeros[ZEROS];
/* The loader writes to the page of the pointer, so that one is no longer the file's. */
static struct {
    char before[INITIALISED / 2];
    char *pointer;
    char after[INITIALISED / 2];
} initialised = {.before = {1}, .pointer = zeros, .after = {[INITIALISED / 4] = 2}};

static bool is_intact(void)
{
    return initialised.before[0] == 1 && initialised.pointer == zeros &&
           initialised.after[INITIALISED / 4] == 2 && zeros[ZEROS - 4 * MIB] == 3;
}

static void touch_from_neighbour(void)
{
    shmem_init();
    for (size_t offset = 0; offset < ZEROS; offset += 4 * MIB)
        shmem_char_p(&zeros[offset], 3, next_pe());
    shmem_finalize();
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        closefrom(STDERR_FILENO + 1);
        zeros[ZEROS - 4 * MIB] = 3;
    } else {
        touch_from_neighbour();
    }
    EXPECT(is_intact());
    EXPECT(proc_bytes("/proc/self/status", "VmHWM:") < 20 * MIB);

    size_t parents = proc_bytes("/proc/self/status", "RssAnon:");
    pid_t child = fork();
    if (child == 0)
        _exit(!is_intact() || proc_bytes("/proc/self/status", "RssAnon:") > parents + 2 * MIB);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT(committed(zeros, ZEROS) + committed(&initialised, sizeof initialised) < 2 * MIB);
    _exit(EXIT_SUCCESS);
}
