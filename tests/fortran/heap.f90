! shpalloc, shpclmove and shpdeallc, and the queries.
module heap
  use testing
  implicit none
  private
  public :: test_heap, test_queries

contains

  subroutine test_heap()
    integer, parameter :: few = 100, many = 100000
    integer :: a(*), b(*), stray(*), status, i
    pointer (pa, a), (pb, b), (pstray, stray)

    call shpalloc(pa, few, status, 0)
    call expect(status == 0, 'shpalloc')
    call shpalloc(pb, few, status, 1)
    call expect(abs(pb - pa) >= 4 * few, 'the length, in words')
    call shmem_put4(a, [(i + me, i = 1, few)], few, next)
    call shmem_barrier_all()

    call shpclmove(pa, many, status, 0)
    call expect(status == 1, 'shpclmove past another block')
    call expect(all(a(:few) == [(i + previous, i = 1, few)]), 'the moved contents')
    call shmem_put4(a(many), [me], 1, next)
    call shmem_barrier_all()
    call expect(a(many) == previous, 'the end of the moved block')
    pstray = pa
    call shpclmove(pa, few, status, 1)
    call expect(status == 0 .and. pa == pstray, 'shpclmove in place')

    call shpalloc(pstray, 0, status, 0)
    call expect(status == -1, 'shpalloc of nothing')
    call shpclmove(pa, -1, status, 0)
    call expect(status == -1 .and. pa == pstray, 'shpclmove to a negative length')
    pstray = loc(status)
    call expect_refusal(-3)
    pstray = pa + 4
    call expect_refusal(-5)
    call shpdeallc(pb, status, 0)
    call expect(status == 0, 'shpdeallc')
    pstray = pb
    call expect_refusal(-4)
    call shpdeallc(pa, status, 1)

  contains

    subroutine expect_refusal(code)
      integer, intent(in) :: code
      call shpclmove(pstray, few, status, 0)
      call expect(status == code, 'shpclmove of a bad address')
      call shpdeallc(pstray, status, 0)
      call expect(status == code, 'shpdeallc of a bad address')
    end subroutine
  end subroutine

  subroutine test_queries()
    integer, external :: my_pe, num_pes
    integer, save :: saved
    integer :: private, major, minor, seen
    pointer (pseen, seen)
    character(SHMEM_MAX_NAME_LEN) :: name
    character(4) :: short(2)

    call start_pes(0)
    call expect(my_pe() == me, 'my_pe')
    call expect(num_pes() == npes, 'num_pes')
    call expect(shmem_pe_accessible(npes - 1), 'pe_accessible')
    call expect(.not. shmem_pe_accessible(npes), 'pe_accessible beyond the job')
    call expect(shmem_addr_accessible(saved, next), 'addr_accessible')
    call expect(.not. shmem_addr_accessible(private, next), 'addr_accessible of the stack')
    call expect(shmem_ptr(saved, me) == loc(saved), 'ptr to this PE')
    saved = me
    call shmem_barrier_all()
    pseen = shmem_ptr(saved, next)
    if (pseen /= 0) call expect(seen == next, 'ptr to a neighbour')

    call shmem_info_get_version(major, minor)
    call expect(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION, 'the version')
    name = repeat('x', len(name))
    call shmem_info_get_name(name)
    call expect(name == SHMEM_VENDOR_STRING, 'the name, padded with blanks')
    short = 'xxxx'
    call shmem_info_get_name(short(1))
    call expect(all(short == [name(:4), 'xxxx']), 'the name, cut short')

    call shmem_clear_cache_inv()
    call shmem_clear_cache_line_inv(saved)
    call shmem_set_cache_inv()
    call shmem_set_cache_line_inv(saved)
    call shmem_udcflush()
    call shmem_udcflush_line(saved)
    call expect(saved == me, 'a variable after the cache routines')
  end subroutine
end module
