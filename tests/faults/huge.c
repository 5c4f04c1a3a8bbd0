// Offsets beyond 4 GiB and single transfers beyond 2 GiB, which is more than an int can count and
// more than Linux moves in one system call.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/faults/support/attempt.h"
#include "tests/faults/support/census.h"
#include "tests/mpi/support/suite.h"

#define GIB ((size_t)1 << 30)

enum { ORIGIN, TARGET };

// The period is no power of two, so data that lands 2 or 4 GiB off is seen to be wrong.
enum { PERIOD_BYTES = 31 << 16, PERIOD_WORDS = PERIOD_BYTES / 8, PERIODS = 1058 };
enum { TRANSFER_WORDS = PERIODS * PERIOD_WORDS };
static const size_t transfer_bytes = (size_t)PERIODS * PERIOD_BYTES;
static const size_t transfer_start = 2 * GIB, window_bytes = 4 * GIB + GIB / 8;

// Unlike window_open, this touches no page.
static struct window open_sparse(const struct kind *kind)
{
    struct window window = {.comm = MPI_COMM_WORLD, .kind = kind};
    MPI_Aint size = world.rank == TARGET ? (MPI_Aint)window_bytes : 8, start = 0;
    MPI_Info info = hints_create(kind->hints);
    if (kind->memory != MEMORY_OWN) {
        window.buffer = buffer_open(kind->memory, (size_t)size, window.comm);
        window.base = window.buffer.base;
    }
    if (kind->flavor == MPI_WIN_FLAVOR_SHARED) {
        MPI_Win_allocate_shared(size, 1, info, window.comm, &window.base, &window.win);
    } else if (kind->flavor == MPI_WIN_FLAVOR_ALLOCATE) {
        MPI_Win_allocate(size, 1, info, window.comm, &window.base, &window.win);
    } else if (kind->flavor == MPI_WIN_FLAVOR_CREATE) {
        MPI_Win_create(window.base, size, 1, info, window.comm, &window.win);
    } else {
        MPI_Win_create_dynamic(info, window.comm, &window.win);
        MPI_Win_attach(window.win, window.base, size);
        MPI_Get_address(window.base, &start);
    }
    CHECK_SERVED(window.win);
    MPI_Info_free(&info);
    window.starts = check_calloc((size_t)world.size, sizeof start);
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, window.comm);
    return window;
}

static void far_offsets(const struct kind *kind)
{
    if (kind_is_scarce(kind))
        return;
    const size_t offsets[] = {0, 2 * GIB - 8, 2 * GIB, 4 * GIB - 8, 4 * GIB, window_bytes - 8};
    struct window window = open_sparse(kind);
    MPI_Win_lock_all(0, window.win);
    for (int i = 0; world.rank == ORIGIN && i < COUNT_OF(offsets); i++) {
        MPI_Aint at = window_at(&window, TARGET, offsets[i]);
        long value = i + 1, old;
        MPI_Put(&value, 1, MPI_LONG, TARGET, at, 1, MPI_LONG, window.win);
        MPI_Win_flush(TARGET, window.win);
        MPI_Fetch_and_op(&value, &old, MPI_LONG, TARGET, at, MPI_SUM, window.win);
        MPI_Win_flush(TARGET, window.win);
        CHECK_EQUAL(old, value);
    }
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    for (int i = 0; world.rank == TARGET && i < COUNT_OF(offsets); i++)
        CHECK_EQUAL(*(long *)((char *)window.base + offsets[i]), 2 * (i + 1));
    window_close(&window);
}

// One period of memory, mapped again and again.
static uint64_t *map_periodic(size_t periods)
{
    int file = memfd_create("period", 0);
    char *all = mmap(NULL, periods * PERIOD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(all != MAP_FAILED && ftruncate(file, PERIOD_BYTES) == 0);
    for (size_t i = 0; i < periods; i++)
        CHECK(mmap(all + i * PERIOD_BYTES, PERIOD_BYTES, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    close(file);
    uint64_t *words = (uint64_t *)all;
    for (size_t i = 0; i < PERIOD_WORDS; i++)
        words[i] = i + 1;
    return words;
}

static void check_periodic(const uint64_t *words, uint64_t factor)
{
    for (size_t period = 0; period < PERIODS; period++, words += PERIOD_WORDS) {
        uint64_t difference = 0;
        for (uint64_t i = 0, expected = factor; i < PERIOD_WORDS; i++, expected += factor)
            difference |= words[i] ^ expected;
        CHECK_THAT(difference == 0, "wrong data after byte %zu", period * PERIOD_BYTES);
    }
}

static void transfer(const struct window *window)
{
    MPI_Aint at = window_at(window, TARGET, transfer_start);
    MPI_Datatype everything;
    MPI_Type_contiguous(TRANSFER_WORDS, MPI_UINT64_T, &everything);
    MPI_Type_commit(&everything);
    uint64_t *source = map_periodic(PERIODS),
             *result = check_calloc(TRANSFER_WORDS, sizeof *result);
    madvise((void *)shmwin_round_up((uintptr_t)result, 2 << 20), 2 * GIB, MADV_HUGEPAGE);

    MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, window->win);
    MPI_Put(source, TRANSFER_WORDS, MPI_UINT64_T, TARGET, at, TRANSFER_WORDS, MPI_UINT64_T,
            window->win);
    MPI_Win_flush(TARGET, window->win);
    MPI_Accumulate(source, TRANSFER_WORDS, MPI_UINT64_T, TARGET, at, 1, everything, MPI_SUM,
                   window->win);
    MPI_Win_flush(TARGET, window->win);
    MPI_Get(result, 1, everything, TARGET, at, TRANSFER_WORDS, MPI_UINT64_T, window->win);
    MPI_Win_unlock(TARGET, window->win);

    check_periodic(result, 2);
    free(result);
    munmap(source, transfer_bytes);
    MPI_Type_free(&everything);
}

static void long_transfers(const struct kind *kind)
{
    struct window window = open_sparse(kind);
    uint64_t *words = world.rank == TARGET ? (uint64_t *)window.base + transfer_start / 8 : NULL;
    if (words)
        words[-1] = words[TRANSFER_WORDS] = UINT64_MAX;
    window_settle(&window);
    if (world.rank == ORIGIN)
        transfer(&window);
    window_settle(&window);
    if (words) {
        check_periodic(words, 2);
        CHECK(words[-1] == UINT64_MAX && words[TRANSFER_WORDS] == UINT64_MAX);
    }
    window_close(&window);
}

#if OMPI_MAJOR_VERSION >= 6

enum { MANY_PERIODS = 2 * PERIODS };
static const MPI_Count many = (MPI_Count)MANY_PERIODS * PERIOD_BYTES;

static void check_doubled(const uint8_t *period)
{
    for (uint64_t i = 0; i < PERIOD_BYTES; i++)
        CHECK_EQUAL(period[i], (uint8_t)(2 * ((i / 8 + 1) >> i % 8 * 8)));
}

// Only the last period of the result is memory of its own, which a truncated count would not reach.
static void transfer_many(const struct window *window)
{
    uint8_t *source = (uint8_t *)map_periodic(MANY_PERIODS),
            *result = (uint8_t *)map_periodic(MANY_PERIODS);
    uint8_t *last = mmap(result + many - PERIOD_BYTES, PERIOD_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    MPI_Aint at = window_at(window, TARGET, 0);
    MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, window->win);
    MPI_Put_c(source, many, MPI_UINT8_T, TARGET, at, many, MPI_UINT8_T, window->win);
    MPI_Win_flush(TARGET, window->win);
    MPI_Accumulate_c(source, many, MPI_UINT8_T, TARGET, at, many, MPI_UINT8_T, MPI_SUM,
                     window->win);
    MPI_Win_flush(TARGET, window->win);
    MPI_Get_c(result, many, MPI_UINT8_T, TARGET, at, many, MPI_UINT8_T, window->win);
    MPI_Win_unlock(TARGET, window->win);
    check_doubled(last);
    munmap(source, (size_t)many);
    munmap(result, (size_t)many);
}

static void counts_beyond_32_bits(const struct kind *kind)
{
    _Static_assert((long)MANY_PERIODS * PERIOD_BYTES > UINT32_MAX + (long)PERIOD_BYTES, "too few");
    struct window window = open_sparse(kind);
    window_settle(&window);
    if (world.rank == ORIGIN)
        transfer_many(&window);
    window_settle(&window);
    const uint8_t *bytes = window.base;
    if (world.rank == TARGET)
        check_doubled(bytes);
    for (size_t period = 1; world.rank == TARGET && period < MANY_PERIODS; period++)
        CHECK_THAT(!memcmp(bytes + period * PERIOD_BYTES, bytes, PERIOD_BYTES), "period %zu",
                   period);
    window_close(&window);
}

#endif

int main(void)
{
    _Static_assert((long)TRANSFER_WORDS * 8 > INT32_MAX, "the transfer must be above 2 GiB");
    suite_start(MPI_THREAD_SINGLE);
    size_t available = (size_t)census_read("/proc/meminfo", "MemAvailable:") * 1024;
    if (on_any_rank(MPI_COMM_WORLD, available < 6 * GIB)) {
        MPI_Finalize();
        return EXIT_SKIPPED;
    }
    RUN_ON_KINDS(far_offsets);
    RUN_ON_KINDS(long_transfers);
#if OMPI_MAJOR_VERSION >= 6
    RUN_ON_KINDS(counts_beyond_32_bits);
#endif
    return suite_finish();
}
