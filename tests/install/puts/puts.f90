! As puts.c.
program puts
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  type(MPI_Win) :: win
  type(MPI_Info) :: info
  type(c_ptr) :: base
  integer, pointer :: words(:)
  integer :: rank, i, length
  logical :: found

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_allocate(400_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  call c_f_pointer(base, words, [100])
  call MPI_Win_get_info(win, info)
  call MPI_Info_get_valuelen(info, 'shmwin_version', length, found)
  if (found) print '(a)', 'served by shmwin'
  call MPI_Win_lock_all(0, win)
  do i = 0, 99
    call MPI_Put(i, 1, MPI_INTEGER, 1 - rank, int(i, MPI_ADDRESS_KIND), 1, MPI_INTEGER, win)
    call MPI_Win_flush(1 - rank, win)
  end do
  call MPI_Win_unlock_all(win)
  call MPI_Barrier(MPI_COMM_WORLD)
  if (any(words /= [(i, i = 0, 99)])) error stop
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
