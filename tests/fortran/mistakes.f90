! Makes the mistake that its argument names. The tests look for the lines marked with @.
module mistaken
  use testing
  implicit none
  integer :: flag = 0, lock = 0, locks(5000) = 0, sync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
end module

program mistakes
  use mistaken
  implicit none
  character(20) :: mistake
  integer :: block(*), status, i
  pointer (address, block)

  call get_command_argument(1, mistake)
  if (mistake == 'early') call shmem_quiet()
  call start()
  call shpalloc(address, 10, status, 1) ! @allocation
  select case (mistake)
  case ('none')
    do i = 1, 3
      call shmem_put8(block(1), flag, 0, next)
      call shmem_integer_put(block(1), flag, 1, next) ! @counted
    end do
  case ('negative')
    call shmem_integer_put(block(1), flag, -1, next) ! @negative
  case ('private')
    call put_to_stack()
  case ('overrun')
    call shmem_put8(block(1), locks(1), 6, next) ! @overrun
  case ('freed_twice')
    call shpdeallc(address, status, 1)
    call shpdeallc(address, status, 1) ! @freed_twice
  case ('full')
    call shpclmove(address, huge(0), status, 0)
    call expect(status == -2, 'shpclmove without room')
    call shpalloc(address, huge(0), status, 0)
    call expect(status == -2, 'shpalloc without room')
    call shpalloc(address, huge(0), status, 1)
  case ('unheld')
    call shmem_clear_lock(lock)
  case ('set_twice')
    call shmem_set_lock(lock)
    call shmem_set_lock(lock)
  case ('many_locks')
    do i = 1, size(locks)
      call shmem_set_lock(locks(i))
    end do
  case ('dirty_sync')
    sync(SHMEM_SYNC_SIZE) = 5
    call shmem_barrier(0, 0, npes, sync) ! @dirty_sync
  case ('hang')
    call shmem_int4_wait_until(flag, SHMEM_CMP_GT, 3) ! @hang
  case ('stop')
    if (me == 1) stop 3
  case ('global_exit')
    write (20 + me, '(a)') 'written'
    call shmem_barrier_all()
    if (me == 0) call shmem_global_exit(7)
  end select
  call shmem_barrier_all()
  call shmem_finalize()

contains

  subroutine put_to_stack()
    integer :: private
    call shmem_integer_put(private, flag, 1, next) ! @private
  end subroutine
end program
