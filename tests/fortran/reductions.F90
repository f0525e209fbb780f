! Every reduction, of one element and of many, against the same arithmetic in Fortran. The operands
! make every order exact, and those of REAL*16 need more bits than any narrower format has.
module reductions
  use testing
  implicit none
  private
  public :: test_reductions

  integer, parameter :: most = 3000
  integer :: sync(SHMEM_REDUCE_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer :: n, i, p

#define TRY(routine, combined) \
    want = operand(0); \
    do p = 1, npes - 1; b = operand(p); want = combined; end do; \
    source = operand(me); dest = 0; \
    call routine(dest, source, n, 0, 0, npes, work, sync); \
    call expect(all(abs(dest(:n) - want(:n)) <= 0) .and. all(abs(dest(n + 1:)) <= 0), 'routine'); \
    call shmem_barrier_all()
#define VARIABLES dimension(most), save :: dest, source, work, want, b

contains

  ! From -2 to 2; beyond the fourth PE only 1 or -1, so that products stay small.
  pure function small(pe)
    integer, intent(in) :: pe
    integer :: small(most), j
    small = [(modulo(3 * pe + j, 5) - 2, j = 1, most)]
    if (pe > 3) small = sign(1, small)
  end function

  subroutine int4s()
    integer(int32), VARIABLES
#define operand(pe) small(pe)
    TRY(shmem_int4_and_to_all, iand(want, b))
    TRY(shmem_int4_or_to_all, ior(want, b))
    TRY(shmem_int4_xor_to_all, ieor(want, b))
    TRY(shmem_int4_max_to_all, max(want, b))
    TRY(shmem_int4_min_to_all, min(want, b))
    TRY(shmem_int4_sum_to_all, want + b)
    TRY(shmem_int4_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine int8s()
    integer(int64), VARIABLES
#define operand(pe) small(pe) * merge(2_int64**40, 1_int64, pe == 0)
    TRY(shmem_int8_and_to_all, iand(want, b))
    TRY(shmem_int8_or_to_all, ior(want, b))
    TRY(shmem_int8_xor_to_all, ieor(want, b))
    TRY(shmem_int8_max_to_all, max(want, b))
    TRY(shmem_int8_min_to_all, min(want, b))
    TRY(shmem_int8_sum_to_all, want + b)
    TRY(shmem_int8_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine real4s()
    real(real32), VARIABLES
#define operand(pe) real(small(pe), real32) / 2
    TRY(shmem_real4_max_to_all, max(want, b))
    TRY(shmem_real4_min_to_all, min(want, b))
    TRY(shmem_real4_sum_to_all, want + b)
    TRY(shmem_real4_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine real8s()
    real(real64), VARIABLES
#define operand(pe) small(pe) + merge(2.0_real64**(-40), 0.0_real64, pe == 0)
    TRY(shmem_real8_max_to_all, max(want, b))
    TRY(shmem_real8_min_to_all, min(want, b))
    TRY(shmem_real8_sum_to_all, want + b)
    TRY(shmem_real8_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine real16s()
    real(real128), VARIABLES
#define operand(pe) small(pe) + merge(2.0_real128**(-100), 0.0_real128, pe == 0)
    TRY(shmem_real16_max_to_all, max(want, b))
    TRY(shmem_real16_min_to_all, min(want, b))
    TRY(shmem_real16_sum_to_all, want + b)
    TRY(shmem_real16_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine comp4s()
    complex(real32), VARIABLES
#define operand(pe) cmplx(small(pe), 1, real32)
    TRY(shmem_comp4_sum_to_all, want + b)
    TRY(shmem_comp4_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine comp8s()
    complex(real64), VARIABLES
#define operand(pe) cmplx(small(pe), 1, real64)
    TRY(shmem_comp8_sum_to_all, want + b)
    TRY(shmem_comp8_prod_to_all, want * b)
#undef operand
  end subroutine

  subroutine test_reductions()
    do i = 1, 2
      n = merge(1, most - 1, i == 1)
      call int4s()
      call int8s()
      call real4s()
      call real8s()
      call real16s()
      call comp4s()
      call comp8s()
    end do
  end subroutine
end module
