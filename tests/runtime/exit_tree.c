/* Each PE leaves a line in a stream's buffer, and one ends the job. The arguments are that PE, and
 * one that is stopped by then, if any. */
#include "expect.h"

#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int process;

static int is_stopped(int pid)
{
    char path[64], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    EXPECT(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") T ") != NULL;
}

int main(int argc, char **argv)
{
    shmem_init();
    process = getpid();
    FILE *file = fopen("lines", "a");
    EXPECT(file);
    fprintf(file, "%d\n", shmem_my_pe());
    shmem_barrier_all();
    if (shmem_my_pe() != strtol(argv[1], NULL, 10)) {
        for (;;)
            pause();
    }
    if (argc > 2) {
        int pid = shmem_int_g(&process, (int)strtol(argv[2], NULL, 10));
        EXPECT_EQUAL(kill(pid, SIGSTOP), 0);
        while (!is_stopped(pid))
            usleep(1000);
    }
    shmem_global_exit(7);
}
