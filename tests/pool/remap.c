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
    CHECK_EQUAL(census_descriptors(), 0);
    MPI_Win_free(&win);
    free(memory);
}

static void contents_survive_both_moves(void)
{
    char *memory = whole_pages(2 * MIB, 0xff);
    MPI_Win win = create_window(memory, 2 * MIB, REMAP);
    CHECK_HINT(win, "shmwin_route", "direct");
    CHECK(census_is_shared(memory));
    CHECK_FILLED(memory, 0xff, 2 * MIB);
    exchange(win, memory, MIB, 0);
    unsigned char received = (unsigned char)memory[0];
    MPI_Win_free(&win);
    CHECK(!census_is_shared(memory));
    CHECK_EQUAL(census_file_bytes(), 0);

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

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(memory_moves_only_on_request);
    RUN(contents_survive_both_moves);
    RUN(partial_pages_stay_private);
    RUN(the_last_of_overlapping_windows_moves_it_back);
    RUN(detach_and_free_move_regions_back);
    int status = suite_finish();
    CHECK_EQUAL(census_descriptors(), 0);
    CHECK_EQUAL(census_mappings(), 0);
    return status;
}
