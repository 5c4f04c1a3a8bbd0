! Rank 1 is late for each fence.
program slow
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  type(MPI_Win) :: win
  type(c_ptr) :: base
  integer :: rank, i
  double precision :: until

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  do i = 1, 20
    until = MPI_Wtime() + 0.02 * rank
    do while (MPI_Wtime() < until)
    end do
    call MPI_Win_fence(0, win) ! @late
  end do
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
