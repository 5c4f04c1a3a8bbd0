// With the pool off, absent or unable to serve, MPI_Alloc_mem is the heap and windows still work.
// usage: without_pool [hint|limit|idle]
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

static void free_takes_it_through_a_pointer(void)
{
    void (*volatile release)(void *) = free;
    void *block;
    MPI_Alloc_mem(100, MPI_INFO_NULL, &block);
    release(block);
}

static void a_hint_asks_for_one_block(void)
{
    static const struct {
        const char *hints;
        bool is_pooled;
    } calls[] = {
        {"mpool_hints=mpool=shmwin", true},
        {"mpool_hints=a=b, MPool = Shmwin ", true},
        {"mpool_hints=mpool=shmwin2", false},
        {"mpool_hints=other=shmwin,mpool", false},
        {NULL, false},
    };
    for (int i = 0; i < COUNT_OF(calls); i++) {
        check_detail("call %d", i);
        char *block;
        MPI_Info info = hints_create(calls[i].hints);
        MPI_Alloc_mem((MPI_Aint)MIB, info, &block);
        MPI_Info_free(&info);
        MPI_Win win = create_window(block, MIB, NULL);
        CHECK_HINT(win, "shmwin_route", calls[i].is_pooled ? "direct" : "queued");
        exchange(win, block, MIB, 0);
        MPI_Win_free(&win);
        MPI_Free_mem(block);
    }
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
    if (strcmp(mode, "hint") == 0)
        RUN(a_hint_asks_for_one_block);
    MPI_Free_mem(memory);
    RUN(free_takes_it_through_a_pointer);
    return suite_finish();
}
