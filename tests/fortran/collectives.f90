! The collectives that move data, on all PEs and on the even ones. The two pSync arrays lie an odd
! number of elements apart, so one is not aligned for a C long.
module collectives
  use testing
  implicit none
  private
  public :: test_collectives

  integer, parameter :: count = 3, room = 4096
  integer(int8) :: dest(room), source(room)
  integer :: syncs(2 * SHMEM_SYNC_SIZE + 1) = SHMEM_SYNC_VALUE
  integer :: first_sync, log_stride, members, rank

contains

  subroutine prepare()
    dest = 0
    source = pattern(rank, room)
    call shmem_barrier(0, log_stride, members, syncs(first_sync))
  end subroutine

  subroutine expect_dest(bytes, what)
    integer(int8), intent(in) :: bytes(:)
    character(*), intent(in) :: what
    call expect(all(dest(:size(bytes)) == bytes) .and. all(dest(size(bytes) + 1:) == 0), what)
    call shmem_barrier(0, log_stride, members, syncs(first_sync))
  end subroutine

  subroutine gathering(width, broadcast, collect, fcollect)
    integer, intent(in) :: width
    external :: broadcast, collect, fcollect
    integer :: root, r
    root = members - 1
    call prepare()
    call broadcast(dest, source, count, root, 0, log_stride, members, syncs(first_sync))
    call expect_dest(pattern(root, merge(0, count * width, rank == root)), 'broadcast')
    call prepare()
    call collect(dest, source, rank + 1, 0, log_stride, members, syncs(first_sync))
    call expect_dest([(pattern(r, (r + 1) * width), r = 0, members - 1)], 'collect')
    call prepare()
    call fcollect(dest, source, count, 0, log_stride, members, syncs(first_sync))
    call expect_dest([(pattern(r, count * width), r = 0, members - 1)], 'fcollect')
  end subroutine

  pure function exchanged(width, dst, sst)
    integer, intent(in) :: width, dst, sst
    integer(int8) :: exchanged(room), sent(room)
    integer :: r, i, to, from
    exchanged = 0
    do r = 0, members - 1
      sent = pattern(r, room)
      do i = 0, count - 1
        to = (r * count + i) * dst * width
        from = (rank * count + i) * sst * width
        exchanged(to + 1:to + width) = sent(from + 1:from + width)
      end do
    end do
  end function

  subroutine exchanging(width, alltoall, alltoalls)
    integer, intent(in) :: width
    external :: alltoall, alltoalls
    call prepare()
    call alltoall(dest, source, count, 0, log_stride, members, syncs(first_sync))
    call expect_dest(exchanged(width, 1, 1), 'alltoall')
    call prepare()
    call alltoalls(dest, source, 2, 3, count, 0, log_stride, members, syncs(first_sync))
    call expect_dest(exchanged(width, 2, 3), 'alltoalls')
  end subroutine

  subroutine test_collectives()
    external :: shmem_broadcast4, shmem_broadcast8, shmem_broadcast32, shmem_broadcast64
    external :: shmem_collect4, shmem_collect8, shmem_collect32, shmem_collect64
    external :: shmem_fcollect4, shmem_fcollect8, shmem_fcollect32, shmem_fcollect64
    external :: shmem_alltoall32, shmem_alltoall64, shmem_alltoalls32, shmem_alltoalls64
    do log_stride = 0, 1
      first_sync = 1 + log_stride * (SHMEM_SYNC_SIZE + 1)
      members = ishft(npes + log_stride, -log_stride)
      rank = ishft(me, -log_stride)
      if (ishft(rank, log_stride) == me) then
        call gathering(4, shmem_broadcast4, shmem_collect4, shmem_fcollect4)
        call gathering(8, shmem_broadcast8, shmem_collect8, shmem_fcollect8)
        call gathering(4, shmem_broadcast32, shmem_collect32, shmem_fcollect32)
        call gathering(8, shmem_broadcast64, shmem_collect64, shmem_fcollect64)
        call exchanging(4, shmem_alltoall32, shmem_alltoalls32)
        call exchanging(8, shmem_alltoall64, shmem_alltoalls64)
      end if
      call shmem_barrier_all()
    end do
    call expect(all(syncs == SHMEM_SYNC_VALUE), 'pSync afterwards')
  end subroutine
end module
