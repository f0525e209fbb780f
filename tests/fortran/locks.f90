! Locks are default INTEGERs side by side, so each has only its own 4 bytes. Their homes differ.
module locks
  use testing
  implicit none
  private
  public :: test_locks

  integer, parameter :: count = 5, rounds = 20
  integer, external :: shmem_test_lock
  integer :: lock(count) = 0, counter(count) = 0, many(200) = 0

contains

  ! A get and a put, which lose updates unless the lock excludes and its release completes them.
  subroutine increment(i)
    integer, intent(in) :: i
    integer :: value(1)
    call shmem_integer_get(value, counter(i:i), 1, 0)
    value = value + 1
    call shmem_integer_put(counter(i:i), value, 1, 0)
  end subroutine

  subroutine contend()
    integer :: round, i
    do round = 1, rounds
      call shmem_set_lock(lock(1))
      do i = 2, count
        if (modulo(round, 2) == 0) call shmem_set_lock(lock(i))
        if (modulo(round, 2) == 1) call poll(i)
        call increment(i)
        if (i == 2) call increment(1)
        if (i == 2) call shmem_clear_lock(lock(1))
        call shmem_clear_lock(lock(i))
      end do
    end do
    call shmem_barrier_all()
    call expect(me /= 0 .or. all(counter == rounds * npes), 'the counters under locks')
  end subroutine

  subroutine poll(i)
    integer, intent(in) :: i
    do while (shmem_test_lock(lock(i)) /= 0)
    end do
  end subroutine

  subroutine hold_many()
    integer :: i
    do i = 1, merge(size(many), 0, me == 0)
      call shmem_set_lock(many(i))
    end do
    call shmem_barrier_all()
    do i = 1, merge(0, npes, me == 0)
      call expect(shmem_test_lock(many(i)) == 1, 'test_lock of a held lock')
    end do
    call shmem_barrier_all()
    do i = 1, merge(size(many), 0, me == 0)
      call shmem_clear_lock(many(i))
    end do
  end subroutine

  subroutine test_locks()
    call contend()
    call hold_many()
    call shmem_barrier_all()
    call expect(all(lock == 0) .and. all(many == 0), 'locks that are free')
  end subroutine
end module
