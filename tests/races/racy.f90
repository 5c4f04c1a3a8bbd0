! Each rank fills its part with OpenMP and reads its neighbour's; with an argument, without a fence.
! Before that, the same for a table that rank 0 reads with Fortran's I/O.
program racy
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  type(MPI_Win) :: win
  type(c_ptr) :: base
  double precision, pointer :: table(:, :)
  double precision :: total
  integer(MPI_ADDRESS_KIND) :: bytes
  integer :: rank, unit, i
  character(20) :: text = "0.1 0.2 0.3"

  total = 0
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_allocate_shared(80000_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  call MPI_Win_shared_query(win, 0, bytes, unit, base)
  call c_f_pointer(base, table, [10000, 2])
  call MPI_Win_fence(0, win)
  if (rank == 0) read (text, *) table(1:3, 1) ! @input
  if (command_argument_count() == 0) call MPI_Win_fence(0, win)
  if (rank == 1) total = table(2, 1) ! @input
  call MPI_Win_fence(0, win)
  !$omp parallel do num_threads(3)
  do i = 1, 10000
    table(i, rank + 1) = i ! @race
  end do
  if (command_argument_count() == 0) call MPI_Win_fence(0, win)
  !$omp parallel do num_threads(3) reduction(+:total)
  do i = 1, 10000
    total = total + table(i, 2 - rank) ! @race
  end do
  call MPI_Win_fence(MPI_MODE_NOSUCCEED, win)
  if (total < 0) error stop
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
