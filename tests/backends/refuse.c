/* refuse CALL... -- COMMAND...: runs COMMAND on a system that refuses memfd_create as unknown, or
 * shmget for want of space. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(unsigned call, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    int i = 1, failed = 0;
    for (; i < argc && strcmp(argv[i], "--") != 0 && !failed; i++)
        failed = strcmp(argv[i], "shmget") == 0 ? refuse(SYS_shmget, ENOSPC)
                                                : refuse(SYS_memfd_create, ENOSYS);
    if (!failed && i + 1 < argc)
        execvp(argv[i + 1], &argv[i + 1]);
    perror("refuse");
    return 1;
}
