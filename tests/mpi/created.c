// Windows on memory that the program brings.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 200000 };

static MPI_Win create(void *base, size_t size, int unit, const char *hints)
{
    MPI_Win win;
    MPI_Info info = hints_create(hints);
    MPI_Win_create(base, (MPI_Aint)size, unit, info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    return win;
}

static void put_byte(char byte, MPI_Aint disp, MPI_Win win)
{
    MPI_Win_fence(0, win);
    MPI_Put(&byte, 1, MPI_CHAR, world.next, disp, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
}

static void route_and_query_tell_what_is_mapped(const struct kind *kind)
{
    if (kind->flavor != MPI_WIN_FLAVOR_CREATE)
        return;
    struct window window = window_open(kind, BYTES);
    memset(window.base, world.rank + 1, window.size);
    window_settle(&window);
    if (!kind_is_private(kind))
        CHECK_HINT(window.win, "shmwin_route", "direct");
    else if (world.size >= 2 && kind->memory == MEMORY_PARTIAL_PAGES)
        CHECK_HINT(window.win, "shmwin_route", "mixed");
    else if (world.size >= 2 && kind->memory != MEMORY_BY_RANK)
        CHECK_HINT(window.win, "shmwin_route", "queued");

    for (int rank = 0; rank < world.size; rank++) {
        MPI_Aint size = -1;
        char *base = window.base;
        MPI_Win_shared_query(window.win, rank, &size, &(int){0}, &base);
        bool is_mapped = !kind_is_private(kind) || rank == world.rank ||
                         (kind->memory == MEMORY_BY_RANK && rank % 2);
        CHECK_EQUAL(size, is_mapped ? window.size : 0);
        CHECK(rank == world.rank ? base == window.base : (base != NULL) == is_mapped);
        CHECK_FILLED(base, (unsigned char)(rank + 1), (size_t)size);
    }
    window_close(&window);
}

// Ranks differ in where the window starts, how long it is, and in their unit.
static void contents_survive_creation_and_free(const struct kind *kind)
{
    if (kind->flavor != MPI_WIN_FLAVOR_CREATE)
        return;
    static char expected[BYTES];
    struct buffer buffer = buffer_open(kind->memory, BYTES, MPI_COMM_WORLD);
    rng_fill(&(struct rng){(uint64_t)world.rank}, expected, BYTES);
    memcpy(buffer.base, expected, BYTES);

    size_t skipped = 1 + 1000 * (size_t)world.rank, unit = 3 + (size_t)world.rank;
    MPI_Win win = create(buffer.base + skipped, BYTES - 2 * skipped, (int)unit, kind->hints);
    CHECK_BYTES(buffer.base, expected, BYTES);
    for (size_t disp = 0; disp < 10000; disp += 3333) {
        put_byte('!', (MPI_Aint)disp, win);
        expected[skipped + disp * unit] = '!';
    }
    buffer.base[BYTES / 2] = expected[BYTES / 2] = '?';
    MPI_Win_free(&win);
    CHECK_BYTES(buffer.base, expected, BYTES);
    buffer_close(&buffer);
}

// The middle window shares half of its memory with each of the others, and each is freed first
// once.
static void windows_may_overlap(const struct kind *kind)
{
    if (kind->flavor != MPI_WIN_FLAVOR_CREATE)
        return;
    enum { STEP = BYTES / 4, WINDOWS = 3 };
    struct buffer buffer = buffer_open(kind->memory, BYTES, MPI_COMM_WORLD);
    char mark = 0;
    for (int first = 0; first < WINDOWS; first++) {
        MPI_Win wins[WINDOWS];
        for (size_t i = 0; i < WINDOWS; i++)
            wins[i] = create(buffer.base + i * STEP, 2UL * STEP, 1, kind->hints);
        for (int freed = 0; freed < WINDOWS; freed++) {
            for (int later = freed; later < WINDOWS; later++) {
                int i = (first + later) % WINDOWS;
                for (int disp = STEP / 2; disp < 2 * STEP; disp += STEP) {
                    put_byte(++mark, disp, wins[i]);
                    CHECK_EQUAL(buffer.base[i * STEP + disp], mark);
                    MPI_Barrier(MPI_COMM_WORLD);
                }
            }
            MPI_Win_free(&wins[(first + freed) % WINDOWS]);
        }
    }
    buffer_close(&buffer);
}

// Shared pages would show a child's store, and would keep their contents when discarded.
static void remapped_memory_becomes_ordinary_again(void)
{
    size_t bytes = 8 * (size_t)getpagesize();
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    MPI_Win win = create(memory, bytes, 1, "shmwin_remap=true");
    CHECK_HINT(win, "shmwin_route", "direct");
    put_byte(1, 0, win);
    MPI_Win_free(&win);

    pid_t child = fork();
    if (child == 0) {
        memory[0] = 2;
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    CHECK_EQUAL(memory[0], 1);
    CHECK(madvise(memory, bytes, MADV_DONTNEED) == 0);
    CHECK_FILLED(memory, 0, bytes);
    munmap(memory, bytes);
}

static void mapped_files_receive_puts(void)
{
    size_t bytes = 4 * (size_t)getpagesize();
    int file = memfd_create("mapped", 0);
    CHECK(file >= 0 && ftruncate(file, (off_t)bytes) == 0);
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), stored = 0;
    CHECK(memory != MAP_FAILED);
    MPI_Win win = create(memory, bytes, 1, "shmwin_remap=true");
    put_byte('!', (MPI_Aint)bytes / 2, win);
    CHECK(pread(file, &stored, 1, (off_t)bytes / 2) == 1 && stored == '!');
    MPI_Win_free(&win);
    munmap(memory, bytes);
    close(file);
}

static void read_only_memory_may_be_read(void)
{
    static const char table[3 << 12] = {[5000] = 42};
    MPI_Win win = create((void *)table, sizeof table, 1, "shmwin_remap=true");
    char got = 0, fetched = 0;
    MPI_Win_lock_all(0, win);
    MPI_Get(&got, 1, MPI_CHAR, world.next, 5000, 1, MPI_CHAR, win);
    MPI_Fetch_and_op(NULL, &fetched, MPI_SIGNED_CHAR, world.next, 5000, MPI_NO_OP, win);
    MPI_Win_unlock_all(win);
    CHECK(got == 42 && fetched == 42);
    MPI_Win_free(&win);
}

// Each rank exposes the piece of a shared window that belongs to its neighbour.
static void window_on_a_peers_memory(void)
{
    struct window host = window_open(kind_named("shared"), 8);
    char *borrowed;
    MPI_Win_shared_query(host.win, world.previous, &(MPI_Aint){0}, &(int){0}, &borrowed);
    MPI_Win win = create(borrowed, 8, 1, NULL);
    CHECK_HINT(win, "shmwin_route", "direct");
    put_byte((char)(world.rank + 1), 3, win);
    CHECK_EQUAL(((char *)host.base)[3], world.rank + 1);
    MPI_Win_free(&win);
    window_close(&host);
}

static void empty_ranks_may_give_any_base(void)
{
    char byte = 0, *bases[] = {NULL, &byte};
    MPI_Win win = create(world.next == 0 ? &byte : bases[world.rank % 2], world.next == 0, 1, NULL);
    MPI_Win_fence(0, win);
    if (world.rank == 0)
        MPI_Put("!", 1, MPI_CHAR, world.size - 1, 0, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(byte, world.next == 0 ? '!' : 0);
    MPI_Win_free(&win);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(route_and_query_tell_what_is_mapped);
    RUN_ON_KINDS(contents_survive_creation_and_free);
    RUN_ON_KINDS(windows_may_overlap);
    RUN(remapped_memory_becomes_ordinary_again);
    RUN(mapped_files_receive_puts);
    RUN(read_only_memory_may_be_read);
    RUN(window_on_a_peers_memory);
    RUN(empty_ranks_may_give_any_base);
    return suite_finish();
}
