! Reads its halo without a barrier if it is given an argument.
program halo
    implicit none
    include 'shmem.fh'
    integer :: shmem_my_pe, shmem_n_pes
    integer, save :: edge(4), inbox(4)
    call shmem_init()
    edge = shmem_my_pe()
    call shmem_integer_put(inbox, edge, 4, mod(shmem_my_pe() + 1, shmem_n_pes()))
    if (command_argument_count() == 0) call shmem_barrier_all()
    if (inbox(2) < 0) stop 3
    call shmem_finalize()
end program
