// After its window, remapped memory is as it was: one mapping, which can grow.
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/pool/exchange.h"

#define REMAP "shmwin_remap=true"

static char *map_filled(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memset(memory, 1, bytes);
}

static long count_all_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    long lines = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        lines += letter == '\n';
    fclose(maps);
    return lines;
}

static void it_can_grow_afterwards(void)
{
    const size_t bytes = 60 * MIB;
    char *memory = map_filled(bytes);
    MPI_Win low = create_window(memory + MIB, 40 * MIB, REMAP);
    MPI_Win middle = create_window(memory + 10 * MIB, 5 * MIB, REMAP);
    CHECK_HINT(low, "shmwin_route", "direct");
    MPI_Win_free(&low);
    MPI_Win_free(&middle);
    memory = mremap(memory, bytes, 2 * bytes, MREMAP_MAYMOVE);
    CHECK(memory != MAP_FAILED);
    CHECK_FILLED(memory, 1, bytes);
    munmap(memory, 2 * bytes);
}

// Returns how many more mappings there are after each of `count` buffers was attached once.
static long attach_in_turn(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *memory = map_filled(2 * count * page);
    MPI_Win win;
    MPI_Info info = hints_create(REMAP);
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    long before = count_all_mappings();
    for (size_t i = 0; world.rank == 0 && i < count; i++) {
        MPI_Win_attach(win, memory + 2 * i * page, (MPI_Aint)page);
        CHECK(i > 0 || census_is_shared(memory));
        MPI_Win_detach(win, memory + 2 * i * page);
    }
    long more = count_all_mappings() - before;
    MPI_Win_free(&win);
    CHECK_FILLED(memory, 1, 2 * count * page);
    munmap(memory, 2 * count * page);
    return more;
}

static void no_mapping_is_left(void)
{
    CHECK(attach_in_turn(500) < 10);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void with_threads_those_left_are_bounded(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    CHECK(attach_in_turn(1500) < 2100);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(it_can_grow_afterwards);
    RUN(no_mapping_is_left);
    RUN(with_threads_those_left_are_bounded);
    return suite_finish();
}
