! Each PE puts its number to the next, and a reduction adds up what arrived.
!
!     oshfort -O2 -o ring ring.f90 && oshrun -np 4 ./ring
program ring
  implicit none
  include 'shmem.fh'
  integer, external :: shmem_my_pe, shmem_n_pes

  ! Other PEs can reach what is saved, in a common block, or from shpalloc.
  integer, save :: total, work(SHMEM_REDUCE_MIN_WRKDATA_SIZE)
  integer, save :: sync(SHMEM_REDUCE_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer :: inbox(1)
  pointer (inbox_address, inbox)
  integer :: me, npes, status

  call shmem_init()
  me = shmem_my_pe()
  npes = shmem_n_pes()
  call shpalloc(inbox_address, 1, status, 1) ! one 4-byte word; abort on failure

  call shmem_integer_put(inbox, me, 1, mod(me + 1, npes))
  call shmem_barrier_all()
  call shmem_int4_sum_to_all(total, inbox, 1, 0, 0, npes, work, sync)
  if (me == 0) print '(i0, a, i0)', npes, ' PEs received numbers that add up to ', total

  call shpdeallc(inbox_address, status, 1)
  call shmem_finalize()
end program
