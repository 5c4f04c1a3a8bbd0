// With shmwin_remap, heap memory is shared for as long as a window is on it, and no longer.
#include <unistd.h>

#include "tests/pool/exchange.h"

#define REMAP "shmwin_remap=true"

static char *whole_pages(size_t bytes, int fill)
{
    char *memory = aligned_alloc((size_t)getpagesize(), bytes);
    CHECK(memory);
    return memset(memory, fill, bytes);
}

static void memory_moves_only_on_request(void)
{
    char *memory = whole_pages(MIB, 0);
    MPI_Win win = create_window(memory, MIB, NULL);
    CHECK(!census_is_shared(memory));
    CHECK_EQUAL(census_descriptors(), QUEUE_DESCRIPTORS);
    MPI_Win_free(&win);
    free(memory);
}

static void contents_survive_both_moves(void)
{
    size_t queue_bytes = census_file_bytes();
    char *memory = whole_pages(2 * MIB, 0xff);
    MPI_Win win = create_window(memory, 2 * MIB, REMAP);
    CHECK_HINT(win, "shmwin_route", "direct");
    CHECK(census_is_shared(memory));
    CHECK_FILLED(memory, 0xff, 2 * MIB);
    exchange(win, memory, MIB, 0);
    unsigned char received = (unsigned char)memory[0];
    MPI_Win_free(&win);
    CHECK(!census_is_shared(memory));
    CHECK_EQUAL(census_file_bytes(), queue_bytes);

    char *grown = realloc(memory, 64 * MIB);
    CHECK(grown);
    CHECK_FILLED(grown, received, MIB);
    CHECK_FILLED(grown + MIB, 0xff, MIB);
    free(grown);
}

static void partial_pages_stay_private(void)
{
    char *memory = whole_pages(MIB, 0xff);
    MPI_Win win = create_window(memory + 1, MIB - 2, REMAP);
    CHECK_HINT(win, "shmwin_route", "mixed");
    CHECK(!census_is_shared(memory) && census_is_shared(memory + MIB / 2));
    exchange(win, memory + 1, MIB - 2, 0);
    MPI_Win_free(&win);
    CHECK(memory[0] == '\xff' && memory[MIB - 1] == '\xff');
    free(memory);
}

static void the_last_of_overlapping_windows_moves_it_back(void)
{
    char *memory = whole_pages(3 * MIB, 0);
    MPI_Win low = create_window(memory, 2 * MIB, REMAP);
    MPI_Win high = create_window(memory + MIB, 2 * MIB, REMAP);
    CHECK_HINT(high, "shmwin_route", "direct");
    exchange(low, memory, 2 * MIB, 0);
    MPI_Win_free(&low);
    CHECK(!census_is_shared(memory) && census_is_shared(memory + MIB));
    exchange(high, memory + MIB, 2 * MIB, 0);
    MPI_Win_free(&high);
    CHECK(!census_is_shared(memory + MIB));
    free(memory);
}

static void detach_and_free_move_regions_back(void)
{
    char *memory = whole_pages(2 * MIB, 0);
    MPI_Win win;
    MPI_Info info = hints_create(REMAP);
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);

    MPI_Win_attach(win, memory, (MPI_Aint)MIB);
    CHECK_CLASS(MPI_Win_attach(win, memory + MIB / 2, (MPI_Aint)MIB), MPI_ERR_RMA_ATTACH);
    CHECK(census_is_shared(memory + MIB / 2) && !census_is_shared(memory + MIB));
    MPI_Win_attach(win, memory + MIB, (MPI_Aint)MIB);
    exchange(win, memory, MIB, address_on_next_rank(memory));
    MPI_Win_detach(win, memory);
    CHECK(!census_is_shared(memory) && census_is_shared(memory + MIB));
    exchange(win, memory + MIB, MIB, address_on_next_rank(memory + MIB));
    MPI_Win_free(&win);
    CHECK(!census_is_shared(memory + MIB));
    free(memory);
}

// Rank 1 counts through a window of private memory, while rank 0 moves that memory to and fro.
static void moves_lose_no_queued_update(void)
{
    enum { MOVES = 100 };
    char *memory = whole_pages(MIB, 0);
    MPI_Win queued = create_window(memory, MIB, NULL), moving;
    MPI_Info info = hints_create(REMAP);
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &moving);
    MPI_Info_free(&info);
    CHECK_SERVED(moving);
    for (int i = 0; world.rank == 0 && i < MOVES; i++) {
        MPI_Win_attach(moving, memory, (MPI_Aint)MIB);
        MPI_Win_detach(moving, memory);
    }
    MPI_Request finished;
    MPI_Ibarrier(MPI_COMM_WORLD, &finished);
    MPI_Win_lock_all(0, queued);
    int done = 0;
    for (long count = 0, one = 1, old; world.rank == 1 && !done; count++) {
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, 0, MPI_SUM, queued);
        MPI_Win_flush(0, queued);
        CHECK_EQUAL(old, count);
        MPI_Test(&finished, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&finished, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(queued);
    MPI_Win_free(&moving);
    MPI_Win_free(&queued);
    free(memory);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(memory_moves_only_on_request);
    RUN(contents_survive_both_moves);
    RUN(partial_pages_stay_private);
    RUN(the_last_of_overlapping_windows_moves_it_back);
    RUN(detach_and_free_move_regions_back);
    RUN(moves_lose_no_queued_update);
    int status = suite_finish();
    CHECK_EQUAL(census_descriptors(), 0);
    CHECK_EQUAL(census_mappings(), 0);
    return status;
}
