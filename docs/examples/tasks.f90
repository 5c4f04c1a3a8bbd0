! Dynamic load balancing: the ranks of a node draw tasks from one atomic counter. A task counts the
! primes in a range and stores the result straight into rank 0's part of a shared window.
program tasks
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer, c_sizeof
  use mpi_f08
  implicit none

  integer, parameter :: task_count = 1000, task_size = 1000
  integer, parameter :: known_primes = 78498 ! up to a million
  integer(MPI_ADDRESS_KIND), parameter :: counter = 0

  type(MPI_Comm) :: node
  type(MPI_Win) :: window
  type(c_ptr) :: base
  integer(MPI_ADDRESS_KIND) :: bytes
  integer :: rank, unit, total
  integer, asynchronous :: one = 1, task
  integer, pointer, asynchronous :: table(:) ! the counter, then each task's result

  call MPI_Init()
  call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node)
  call MPI_Comm_rank(node, rank)

  unit = int(c_sizeof(one))
  bytes = merge((1 + task_count) * unit, 0, rank == 0)
  call MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, node, base, window)
  call MPI_Win_shared_query(window, 0, bytes, unit, base)
  call c_f_pointer(base, table, [1 + task_count])

  call MPI_Win_lock_all(0, window)
  if (rank == 0) table = 0
  call synchronise()
  do
    call MPI_Fetch_and_op(one, task, MPI_INTEGER, 0, counter, MPI_SUM, window)
    call MPI_Win_flush(0, window)
    if (task >= task_count) exit
    table(2 + task) = primes_between(task * task_size + 1, (task + 1) * task_size)
  end do
  call synchronise()
  total = sum(table(2:))
  call MPI_Win_unlock_all(window)

  if (rank == 0) then
    print '(i0, a, i0)', total, ' primes up to ', task_count * task_size
    call print_server()
  end if
  call MPI_Win_free(window)
  call MPI_Comm_free(node)
  call MPI_Finalize()
  if (total /= known_primes) error stop 'the count is wrong'

contains

  ! Makes every rank's stores visible to all the others.
  subroutine synchronise()
    call MPI_Win_sync(window)
    call MPI_Barrier(node)
    call MPI_Win_sync(window)
  end subroutine

  pure integer function primes_between(low, high) result(found)
    integer, intent(in) :: low, high
    integer :: number, divisor

    found = 0
    numbers: do number = max(low, 2), high
      do divisor = 2, int(sqrt(real(number)))
        if (mod(number, divisor) == 0) cycle numbers
      end do
      found = found + 1
    end do numbers
  end function

  subroutine print_server()
    type(MPI_Info) :: hints
    character(len=64) :: version
    logical :: found

    call MPI_Win_get_info(window, hints)
    call MPI_Info_get(hints, 'shmwin_version', len(version), version, found)
    call MPI_Info_free(hints)
    if (found) then
      print '(2a)', 'window served by shmwin ', trim(version)
    else
      print '(a)', 'window served by another component'
    end if
  end subroutine
end program
