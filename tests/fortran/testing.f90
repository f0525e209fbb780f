! What the chapters share.
module testing
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64, real128, error_unit
  implicit none
  include 'shmem.fh'
  integer, external :: shmem_my_pe, shmem_n_pes
  integer :: me, npes, next, previous

contains

  subroutine start()
    call shmem_init()
    me = shmem_my_pe()
    npes = shmem_n_pes()
    next = modulo(me + 1, npes)
    previous = modulo(me - 1, npes)
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    write (error_unit, '(a, i0, 2a)') 'PE ', me, ': wrong: ', what
    call shmem_global_exit(1)
  end subroutine

  ! Bytes that differ from PE to PE and are never zero.
  pure function pattern(pe, length)
    integer, intent(in) :: pe, length
    integer(int8) :: pattern(length)
    integer :: i
    pattern = [(int(1 + modulo(7 * pe + i, 127), int8), i = 1, length)]
  end function
end module
