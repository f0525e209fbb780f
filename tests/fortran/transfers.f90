! Every put and get moves elements of the size that its name gives, and no more.
module transfers
  use testing
  implicit none
  private
  public :: test_transfers

  integer, parameter :: count = 5, room = 256
  integer(int8) :: remote(room), local(room)

contains

  subroutine reset(remote_bytes, local_bytes)
    integer(int8), intent(in) :: remote_bytes(room), local_bytes(room)
    remote = remote_bytes
    local = local_bytes
    call shmem_barrier_all()
  end subroutine

  ! What a transfer from that PE leaves in zeroed memory.
  pure function moved(pe, size, dst, sst)
    integer, intent(in) :: pe, size, dst, sst
    integer(int8) :: moved(room), source(room)
    integer :: i
    source = pattern(pe, room)
    moved = 0
    do i = 0, count - 1
      moved(i * dst * size + 1:(i * dst + 1) * size) = source(i * sst * size + 1:(i * sst + 1) * size)
    end do
  end function

  subroutine try_put(name, size, put)
    character(*), intent(in) :: name
    integer, intent(in) :: size
    external :: put
    call reset(0_int8 * local, pattern(me, room))
    call put(remote, local, count, next)
    call shmem_barrier_all()
    call expect(all(remote == moved(previous, size, 1, 1)), 'put of ' // name)
  end subroutine

  subroutine try_get(name, size, get, blocks)
    character(*), intent(in) :: name
    integer, intent(in) :: size
    external :: get
    logical, intent(in) :: blocks
    call reset(pattern(me, room), 0_int8 * remote)
    call get(local, remote, count, next)
    if (.not. blocks) call shmem_quiet()
    call expect(all(local == moved(next, size, 1, 1)), 'get of ' // name)
    call shmem_barrier_all()
  end subroutine

  subroutine contiguous(name, size, put, put_nbi, get, get_nbi)
    character(*), intent(in) :: name
    integer, intent(in) :: size
    external :: put, put_nbi, get, get_nbi
    call try_put(name, size, put)
    call try_put(name // ', nbi', size, put_nbi)
    call try_get(name, size, get, .true.)
    call try_get(name // ', nbi', size, get_nbi, .false.)
  end subroutine

  subroutine family(name, size, put, put_nbi, get, get_nbi, iput, iget)
    character(*), intent(in) :: name
    integer, intent(in) :: size
    external :: put, put_nbi, get, get_nbi, iput, iget
    call contiguous(name, size, put, put_nbi, get, get_nbi)
    call reset(0_int8 * local, pattern(me, room))
    call iput(remote, local, 3, 2, count, next)
    call shmem_barrier_all()
    call expect(all(remote == moved(previous, size, 3, 2)), 'iput of ' // name)
    call reset(pattern(me, room), 0_int8 * remote)
    call iget(local, remote, 2, 3, count, next)
    call expect(all(local == moved(next, size, 2, 3)), 'iget of ' // name)
    call shmem_barrier_all()
  end subroutine

  subroutine test_transfers()
    external :: shmem_complex_put, shmem_complex_put_nbi, shmem_complex_get
    external :: shmem_complex_get_nbi, shmem_complex_iput, shmem_complex_iget, shmem_double_put
    external :: shmem_double_put_nbi, shmem_double_get, shmem_double_get_nbi, shmem_double_iput
    external :: shmem_double_iget, shmem_integer_put, shmem_integer_put_nbi, shmem_integer_get
    external :: shmem_integer_get_nbi, shmem_integer_iput, shmem_integer_iget, shmem_logical_put
    external :: shmem_logical_put_nbi, shmem_logical_get, shmem_logical_get_nbi
    external :: shmem_logical_iput, shmem_logical_iget, shmem_real_put, shmem_real_put_nbi
    external :: shmem_real_get, shmem_real_get_nbi, shmem_real_iput, shmem_real_iget, shmem_put4
    external :: shmem_put4_nbi, shmem_get4, shmem_get4_nbi, shmem_iput4, shmem_iget4, shmem_put8
    external :: shmem_put8_nbi, shmem_get8, shmem_get8_nbi, shmem_iput8, shmem_iget8, shmem_put32
    external :: shmem_put32_nbi, shmem_get32, shmem_get32_nbi, shmem_iput32, shmem_iget32
    external :: shmem_put64, shmem_put64_nbi, shmem_get64, shmem_get64_nbi, shmem_iput64
    external :: shmem_iget64, shmem_put128, shmem_put128_nbi, shmem_get128, shmem_get128_nbi
    external :: shmem_iput128, shmem_iget128, shmem_character_put, shmem_character_put_nbi
    external :: shmem_character_get, shmem_character_get_nbi, shmem_putmem, shmem_putmem_nbi
    external :: shmem_getmem, shmem_getmem_nbi, shmem_put

    call family('complex', 8, shmem_complex_put, shmem_complex_put_nbi, shmem_complex_get, &
      shmem_complex_get_nbi, shmem_complex_iput, shmem_complex_iget)
    call family('double', 8, shmem_double_put, shmem_double_put_nbi, shmem_double_get, &
      shmem_double_get_nbi, shmem_double_iput, shmem_double_iget)
    call family('integer', 4, shmem_integer_put, shmem_integer_put_nbi, shmem_integer_get, &
      shmem_integer_get_nbi, shmem_integer_iput, shmem_integer_iget)
    call family('logical', 4, shmem_logical_put, shmem_logical_put_nbi, shmem_logical_get, &
      shmem_logical_get_nbi, shmem_logical_iput, shmem_logical_iget)
    call family('real', 4, shmem_real_put, shmem_real_put_nbi, shmem_real_get, &
      shmem_real_get_nbi, shmem_real_iput, shmem_real_iget)
    call family('4', 4, shmem_put4, shmem_put4_nbi, shmem_get4, shmem_get4_nbi, shmem_iput4, &
      shmem_iget4)
    call family('8', 8, shmem_put8, shmem_put8_nbi, shmem_get8, shmem_get8_nbi, shmem_iput8, &
      shmem_iget8)
    call family('32', 4, shmem_put32, shmem_put32_nbi, shmem_get32, shmem_get32_nbi, &
      shmem_iput32, shmem_iget32)
    call family('64', 8, shmem_put64, shmem_put64_nbi, shmem_get64, shmem_get64_nbi, &
      shmem_iput64, shmem_iget64)
    call family('128', 16, shmem_put128, shmem_put128_nbi, shmem_get128, shmem_get128_nbi, &
      shmem_iput128, shmem_iget128)
    call contiguous('character', 1, shmem_character_put, shmem_character_put_nbi, &
      shmem_character_get, shmem_character_get_nbi)
    call contiguous('mem', 1, shmem_putmem, shmem_putmem_nbi, shmem_getmem, &
      shmem_getmem_nbi)
    call try_put('shmem_put', 8, shmem_put)
  end subroutine
end module
