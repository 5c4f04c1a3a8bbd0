! Rank 0 fills a table and rank 1 sums it; with an argument, without a barrier. Built without flags.
program unchanged
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  type(MPI_Win) :: win
  type(c_ptr) :: base
  double precision, pointer :: table(:)
  integer(MPI_ADDRESS_KIND) :: bytes
  integer :: rank, unit, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_allocate_shared(80000_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  call MPI_Win_shared_query(win, 0, bytes, unit, base)
  call c_f_pointer(base, table, [10000])
  if (rank == 0) then
    do i = 1, 10000
      table(i) = i ! @race
    end do
  end if
  if (command_argument_count() == 0) call MPI_Barrier(MPI_COMM_WORLD)
  if (rank == 1) then
    if (sum(table) < 0) error stop ! @race
  end if
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
