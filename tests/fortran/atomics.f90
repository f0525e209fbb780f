! Atomics, waits and ordering.
module atomics
  use testing
  implicit none
  private
  public :: test_atomics

  integer(int32), external :: shmem_int4_fetch, shmem_int4_swap, shmem_int4_cswap
  integer(int32), external :: shmem_int4_fadd, shmem_int4_finc
  integer(int64), external :: shmem_int8_fetch, shmem_int8_swap, shmem_int8_cswap
  integer(int64), external :: shmem_int8_fadd, shmem_int8_finc
  real(real32), external :: shmem_real4_fetch, shmem_real4_swap
  real(real64), external :: shmem_real8_fetch, shmem_real8_swap
  integer, external :: shmem_swap

  integer(int64), parameter :: big = 2_int64**40
  ! The second element of each shows an operation that is too wide.
  integer(int32) :: i4(2) = [0, 99]
  integer(int64) :: i8(2) = [0, 99]
  real(real32) :: r4(2) = [0, 99]
  real(real64) :: r8(2) = [0, 99]

contains

  subroutine four_bytes()
    call shmem_int4_set(i4, -5, next)
    call shmem_fence()
    call expect(shmem_int4_fetch(i4, next) == -5, 'int4_set and fetch')
    call expect(shmem_int4_swap(i4, -6, next) == -5, 'int4_swap')
    call expect(shmem_swap(i4, -7, next) == -6, 'swap')
    call expect(shmem_int4_cswap(i4, 1, 2, next) == -7, 'a failing int4_cswap')
    call expect(shmem_int4_cswap(i4, -7, -1, next) == -7, 'int4_cswap')
    call expect(shmem_int4_finc(i4, next) == -1, 'int4_finc')
    call expect(shmem_int4_fadd(i4, -3, next) == 0, 'int4_fadd')
    call shmem_int4_add(i4, 10, next)
    call shmem_int4_inc(i4, next)
    call shmem_real4_set(r4, 1.5_real32, next)
    call shmem_fence()
    call expect(nint(2 * shmem_real4_swap(r4, -2.5_real32, next)) == 3, 'real4_set and swap')
    call expect(nint(2 * shmem_real4_fetch(r4, next)) == -5, 'real4_fetch')
    call shmem_barrier_all()
    call expect(all(i4 == [8, 99]) .and. nint(r4(2)) == 99, 'the 4-byte results')
  end subroutine

  subroutine eight_bytes()
    call shmem_int8_set(i8, -big, next)
    call shmem_fence()
    call expect(shmem_int8_fetch(i8, next) == -big, 'int8_set and fetch')
    call expect(shmem_int8_swap(i8, big, next) == -big, 'int8_swap')
    call expect(shmem_int8_cswap(i8, 0_int64, 2_int64, next) == big, 'a failing int8_cswap')
    call expect(shmem_int8_cswap(i8, big, 2 * big, next) == big, 'int8_cswap')
    call expect(shmem_int8_finc(i8, next) == 2 * big, 'int8_finc')
    call expect(shmem_int8_fadd(i8, big, next) == 2 * big + 1, 'int8_fadd')
    call shmem_int8_add(i8, big, next)
    call shmem_int8_inc(i8, next)
    call shmem_real8_set(r8, big + 0.5_real64, next)
    call shmem_fence()
    call expect(nint(2 * shmem_real8_swap(r8, -2.5_real64, next), int64) == 2 * big + 1, 'real8_swap')
    call expect(nint(2 * shmem_real8_fetch(r8, next)) == -5, 'real8_fetch')
    call shmem_barrier_all()
    call expect(all(i8 == [4 * big + 2, 99_int64]) .and. nint(r8(2)) == 99, 'the 8-byte results')
  end subroutine

  ! PE 0 starts each round, which goes round the ring; so every wait begins before it is satisfied.
  subroutine waits()
    integer :: round
    do round = 1, 6
      i4(1) = 0
      i8(1) = 0
      call shmem_barrier_all()
      if (me == 0) call pass_on(round)
      select case (round)
      case (1); call shmem_wait(i4, 0)
      case (2); call shmem_int4_wait(i4, 0)
      case (3); call shmem_wait_until(i4, SHMEM_CMP_LT, 0)
      case (4); call shmem_int4_wait_until(i4, SHMEM_CMP_EQ, -4)
      case (5); call shmem_int8_wait(i8, 0_int64)
      case (6); call shmem_int8_wait_until(i8, SHMEM_CMP_GE, big)
      end select
      call expect(i4(1) == -round .or. i8(1) == big, 'a wait')
      if (me /= 0) call pass_on(round)
    end do
  end subroutine

  subroutine pass_on(round)
    integer, intent(in) :: round
    if (round <= 4) then
      call shmem_int4_set(i4, -round, next)
    else
      call shmem_int8_set(i8, big, next)
    end if
  end subroutine

  subroutine test_atomics()
    call four_bytes()
    call eight_bytes()
    call waits()
  end subroutine
end module
