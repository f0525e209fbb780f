#include "tools/network/network.h"

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    shmem_init();
    struct sh_pairing pairing = sh_network_survey();
    bool works = pairing.far_from_first && sh_network_check(pairing);
    if (works)
        sh_network_measure(pairing);
    bool prints = shmem_my_pe() == 0;
    if (prints && (fflush(stdout) != 0 || ferror(stdout))) {
        perror("oshinfo: cannot write");
        works = false;
    }
    if (prints && !pairing.far_from_first)
        fputs(
            "oshinfo: --network needs PEs on two nodes; run it as 'oshrun --hostfile FILE oshinfo "
            "--network', or on one host with SYMHEAP_PES_PER_NODE=1 and 'oshrun -np 2'\n",
            stderr);
    shmem_finalize();
    return works || !prints ? EXIT_SUCCESS : EXIT_FAILURE;
}
