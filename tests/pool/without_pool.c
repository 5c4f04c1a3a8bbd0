// With the pool off, absent or unable to serve, MPI_Alloc_mem is the heap and windows still work.
// usage: without_pool [limit|idle]
#include <sys/resource.h>

#include "tests/pool/exchange.h"

static char *memory;

static void memory_is_private(void)
{
    CHECK(!census_is_shared(memory));
    CHECK_EQUAL(census_descriptors(), 0);
}

static void a_window_on_it_is_queued(void)
{
    MPI_Win win = create_window(memory, MIB, NULL);
    CHECK_HINT(win, "shmwin_route", "queued");
    exchange(win, memory, MIB, 0);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    suite_start(MPI_THREAD_SINGLE);
    if (strcmp(mode, "limit") == 0)
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024 * MIB, 1024 * MIB}) == 0);
    MPI_Alloc_mem((MPI_Aint)MIB, MPI_INFO_NULL, &memory);
    RUN(memory_is_private);
    if (strcmp(mode, "idle") != 0)
        RUN(a_window_on_it_is_queued);
    MPI_Free_mem(memory);
    return suite_finish();
}
