// A window that cannot fit in memory is refused at once, with the cause, rather than left to the
// OOM killer; one that fits works.
#include "tests/faults/support/attempt.h"
#include "tests/faults/support/census.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { FITTING_BYTES = 8 << 20 };

static size_t limit_bytes;

static void check_refused(const struct kind *kind, size_t bytes)
{
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, bytes);
    attempt_create(&attempt);
    CHECK_THAT(!attempt_judge(&attempt), "got %zu bytes of a total of %zu", bytes, limit_bytes);
    // Open MPI turns every error of the other creating calls into MPI_ERR_WIN.
    if (kind->flavor == MPI_WIN_FLAVOR_SHARED)
        CHECK_CLASS(attempt.creation_code, MPI_ERR_NO_MEM);
    attempt_check_message(&attempt, "*machine's memory*");
    attempt_finish(&attempt);
    exercise_new_window(kind, FITTING_BYTES);
}

static void one_rank_asks_too_much(const struct kind *kind)
{
    check_refused(kind, world.rank == world.size - 1 ? 2 * limit_bytes : 8);
}

static void only_the_sum_is_too_much(const struct kind *kind)
{
    check_refused(kind, limit_bytes / 4 * 3);
}

// Its pages are never touched, so it takes no time.
static void the_sum_just_fits(const struct kind *kind)
{
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, limit_bytes / 8 * 3);
    attempt_create(&attempt);
    CHECK_CLASS(attempt.creation_code, MPI_SUCCESS);
    CHECK_SERVED(attempt.window.win);
    attempt_finish(&attempt);
}

static void allocating_kinds(void)
{
    for (const struct kind *kind = kinds; kind->name; kind++) {
        if (kind->memory != MEMORY_OWN)
            continue;
        check_detail("%s", kind->name);
        one_rank_asks_too_much(kind);
        only_the_sum_is_too_much(kind);
        the_sum_just_fits(kind);
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    limit_bytes = (size_t)census_read("/proc/meminfo", "MemTotal:") * 1024;
    RUN(allocating_kinds);
    return suite_finish();
}
