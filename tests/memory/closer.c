/* Closes every descriptor before init, as a daemon would, and opens a file in their place. */
#include "memory.h"

#include <fcntl.h>

static long global;

int main(void)
{
    enum { COPIES = 8 };
    closefrom(STDERR_FILENO + 1);
    int file = open(".", O_TMPFILE | O_RDWR, 0600);
    EXPECT(file >= 0 && ftruncate(file, MIB) == 0);
    for (int i = 0; i < COPIES; i++)
        EXPECT(dup(file) >= 0);

    shmem_init();
    expect_reachable(&global);
    static char contents[MIB];
    EXPECT_EQUAL(pread(file, contents, MIB, 0), MIB);
    EXPECT(all_bytes_are(contents, MIB, 0));
    shmem_finalize();
    return 0;
}
