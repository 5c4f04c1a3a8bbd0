! Shared, created and dynamic windows through the mpi_f08 bindings.
program from_fortran
    use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_ptr
    use mpi_f08
    implicit none
    integer :: rank, ranks, next, previous

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    next = modulo(rank + 1, ranks)
    previous = modulo(rank - 1, ranks)
    call share_a_table()
    call update_a_row()
    call count_in_attached_memory()
    call add_in_quadruple_precision()
    call MPI_Finalize()

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop 'FAIL: ' // what
    end subroutine

    subroutine check_served(win)
        type(MPI_Win), intent(in) :: win
        type(MPI_Info) :: info
        character(32) :: version
        logical :: found
        call MPI_Win_get_info(win, info)
        call MPI_Info_get(info, 'shmwin_version', len(version), version, found)
        call MPI_Info_free(info)
        call check(found, 'shmwin serves the window')
    end subroutine

    ! Rank 0 has the memory, and every rank fills one column of it.
    subroutine share_a_table()
        integer, parameter :: rows = 5
        integer, pointer, volatile :: table(:, :)
        integer(MPI_ADDRESS_KIND) :: bytes
        integer :: unit, column
        type(c_ptr) :: base
        type(MPI_Info) :: info
        type(MPI_Win) :: win

        call MPI_Info_create(info)
        call MPI_Info_set(info, 'alloc_shared_noncontig', 'true')
        bytes = merge(4 * rows * ranks, 0, rank == 0)
        call MPI_Win_allocate_shared(bytes, 4, info, MPI_COMM_WORLD, base, win)
        call MPI_Info_free(info)
        call check_served(win)
        call check(c_associated(base) .eqv. rank == 0, 'only rank 0 has a base')
        call MPI_Win_shared_query(win, 0, bytes, unit, base)
        call check(bytes == 4 * rows * ranks .and. unit == 4, 'the query gives size and unit')

        call c_f_pointer(base, table, [rows, ranks])
        table(:, rank + 1) = rank + 1
        call MPI_Win_fence(0, win)
        do column = 1, ranks
            call check(all(table(:, column) == column), 'every column is filled')
        end do
        call MPI_Win_free(win)
    end subroutine

    subroutine update_a_row()
        integer, parameter :: n = 6
        integer, volatile :: matrix(n, n)
        integer, asynchronous :: row(n)
        integer :: i
        type(MPI_Datatype) :: row_type
        type(MPI_Win) :: win

        matrix = 1
        row = [(10 * rank + i, i = 1, n)]
        call MPI_Type_vector(n, 1, n, MPI_INTEGER, row_type)
        call MPI_Type_commit(row_type)
        call MPI_Win_create(matrix, int(4 * n * n, MPI_ADDRESS_KIND), 4, MPI_INFO_NULL, &
                            MPI_COMM_WORLD, win)
        call check_served(win)
        call MPI_Win_fence(0, win)
        call MPI_Accumulate(row, n, MPI_INTEGER, next, 1_MPI_ADDRESS_KIND, 1, row_type, MPI_SUM, win)
        call MPI_Win_fence(0, win)
        call check(all(matrix(2, :) == [(10 * previous + i + 1, i = 1, n)]), 'the row is updated')
        call check(all(matrix(1, :) == 1) .and. all(matrix(3:, :) == 1), 'no other row is')
        call MPI_Win_free(win)
        call MPI_Type_free(row_type)
    end subroutine

    subroutine count_in_attached_memory()
        integer, volatile :: counter, ticket
        integer, asynchronous :: one
        integer :: tickets
        integer(MPI_ADDRESS_KIND) :: address
        type(MPI_Win) :: win

        counter = 0
        one = 1
        call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win)
        call check_served(win)
        call MPI_Win_attach(win, counter, 4_MPI_ADDRESS_KIND)
        call MPI_Get_address(counter, address)
        call MPI_Bcast(address, 1, MPI_AINT, 0, MPI_COMM_WORLD)
        call MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win)
        call MPI_Fetch_and_op(one, ticket, MPI_INTEGER, 0, address, MPI_SUM, win)
        call MPI_Win_unlock(0, win)
        call MPI_Allreduce(2**ticket, tickets, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
        call check(tickets == 2**ranks - 1, 'every ticket is drawn once')
        call MPI_Win_detach(win, counter)
        call MPI_Win_free(win)
    end subroutine

    subroutine add_in_quadruple_precision()
        real(16), volatile :: total
        real(16), asynchronous :: tiny
        type(MPI_Win) :: win

        total = 1
        tiny = 2.0_16**(-100)
        call MPI_Win_create(total, 16_MPI_ADDRESS_KIND, 16, MPI_INFO_NULL, MPI_COMM_WORLD, win)
        call check_served(win)
        call MPI_Win_fence(0, win)
        call MPI_Accumulate(tiny, 1, MPI_REAL16, next, 0_MPI_ADDRESS_KIND, 1, MPI_REAL16, MPI_SUM, win)
        call MPI_Win_fence(0, win)
        call check(total - 1 == tiny, 'the sum has all 113 bits')
        call MPI_Win_free(win)
    end subroutine

end program
