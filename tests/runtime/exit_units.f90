! PE 0 calls shmem_global_exit(7) while every PE has unflushed Fortran output.
program exit_units
    use iso_c_binding, only: c_int
    implicit none
    interface
        subroutine shmem_init() bind(C)
        end subroutine
        subroutine shmem_barrier_all() bind(C)
        end subroutine
        integer(c_int) function shmem_my_pe() bind(C)
            import :: c_int
        end function
        subroutine shmem_global_exit(status) bind(C)
            import :: c_int
            integer(c_int), value :: status
        end subroutine
    end interface
    character(len=16) :: name
    integer(c_int) :: me
    integer :: unit

    call shmem_init()
    me = shmem_my_pe()
    write (name, '(a, i0)') 'file-', me
    open (10, file=name)
    write (10, '(i0)') 0
    open (newunit=unit, file=trim(name)//'-new')
    write (unit, '(i0)') 0
    print '(a, i0)', 'output of PE ', me
    call shmem_barrier_all()
    if (me == 0) call shmem_global_exit(7)
    ! PE 2 reaches the end of the program instead.
    if (me == 1) call shmem_barrier_all()
end program
