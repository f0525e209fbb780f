! Calls every routine of the Fortran interface and checks its result, at up to 16 PEs.
program chapters
  use testing
  use transfers
  use atomics
  use collectives
  use reductions
  use locks
  use heap
  implicit none

  call start()
  call test_queries()
  call test_transfers()
  call test_atomics()
  call test_collectives()
  call test_reductions()
  call test_locks()
  call test_heap()
  call shmem_finalize()
end program
