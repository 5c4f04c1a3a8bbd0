// One rank runs out of descriptors, mappings, address space or file size, with less and less to
// spare. The window works under the limit or is refused with the limit's name, and once the limit
// is lifted the next window works.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/faults/support/attempt.h"
#include "tests/faults/support/census.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 64 << 10, KIB = 1 << 10, MIB = 1 << 20, MAPPING_SLACK = 64 };

struct limit {
    void (*impose)(long spare);
    void (*lift)(void);
    const char *remedy; // a shell pattern for the message
    long spares[6];     // from none to enough for any window
};

static __rlimit_resource_t lowered_resource;
static struct rlimit original_limit;

static void lower(__rlimit_resource_t resource, long value)
{
    lowered_resource = resource;
    CHECK(getrlimit(resource, &original_limit) == 0);
    CHECK(setrlimit(resource, &(struct rlimit){(rlim_t)value, original_limit.rlim_max}) == 0);
}

static void restore(void)
{
    CHECK(setrlimit(lowered_resource, &original_limit) == 0);
}

static void limit_descriptors(long spare)
{
    int limit = 0;
    while (fcntl(limit, F_GETFD) != -1 || spare-- > 0)
        limit++;
    lower(RLIMIT_NOFILE, limit);
}

// The stack counts too, and a process dies if that cannot grow.
SHMWIN_NOINLINE static void grow_stack(void)
{
    volatile char room[256 * KIB];
    room[0] = 0;
    (void)room;
}

static void limit_address_space(long spare)
{
    grow_stack();
    lower(RLIMIT_AS, census_take().mapped_bytes + spare);
}

static void limit_file_size(long spare)
{
    lower(RLIMIT_FSIZE, spare);
}

// The limit on mappings is the machine's, so it is reached rather than lowered. Mappings of one
// page of a file never merge.
static struct {
    int file;
    void **pages;
    long count;
} ballast;

static void drop_ballast(long count)
{
    while (count-- > 0)
        CHECK(munmap(ballast.pages[--ballast.count], 1) == 0);
}

static void limit_mappings(long spare)
{
    void *page;
    while ((page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, ballast.file, 0)) != MAP_FAILED)
        ballast.pages[ballast.count++] = page;
    CHECK_EQUAL(errno, ENOMEM);
    drop_ballast(spare);
}

static void lift_mapping_limit(void)
{
    drop_ballast(MAPPING_SLACK);
}

static bool opens_under(const struct limit *limit, long spare, const struct kind *kind, int victim)
{
    check_detail("%s with %ld to spare on rank %d", kind->name, spare, victim);
    attempt_displace_spare();
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, BYTES);
    if (world.rank == victim)
        limit->impose(spare);
    attempt_create(&attempt);
    bool opened = attempt_judge(&attempt);
    if (opened) {
        CHECK_SERVED(attempt.window.win);
        exercise(&attempt.window);
    } else {
        attempt_check_message(&attempt, limit->remedy);
    }
    attempt_finish(&attempt);
    if (world.rank == victim)
        limit->lift();
    return opened;
}

static const struct limit *limit_under_test;

static void approach_limit(const struct kind *kind)
{
    const struct limit *limit = limit_under_test;
    exercise_new_window(kind, BYTES);
    for (int victim = 0; victim < world.size; victim += world.size - 1) {
        bool opened = false;
        for (int i = 0; i < COUNT_OF(limit->spares); i++)
            opened = opens_under(limit, limit->spares[i], kind, victim);
        CHECK_THAT(opened, "the window was refused although there was room");
    }
    exercise_new_window(kind, BYTES);
}

static void test_limit(const struct limit *limit)
{
    limit_under_test = limit;
    for (const struct kind *kind = kinds; kind->name; kind++)
        buffer_lend_stack(approach_limit, kind);
    CHECK_THAT(!opens_under(limit, 0, kind_named("shared"), 0), "the limit has no effect");
}

static void descriptors(void)
{
    test_limit(&(struct limit){limit_descriptors, restore, "*ulimit -n*", {0, 1, 2, 3, 4, 8}});
}

static void address_space(void)
{
    test_limit(&(struct limit){limit_address_space,
                               restore,
                               "*ulimit -v*",
                               {0, 64L * KIB, 256L * KIB, 4L * MIB, 64L * MIB, 256L * MIB}});
}

static void file_size(void)
{
    test_limit(&(struct limit){limit_file_size,
                               restore,
                               "*ulimit -f*",
                               {0, 4L * KIB, 64L * KIB, MIB, 16L * MIB, 256L * MIB}});
}

static void mappings(void)
{
    long most = census_read("/proc/sys/vm/max_map_count", "");
    if (most > 2L * MIB) {
        MPI_Finalize();
        exit(EXIT_SKIPPED);
    }
    ballast.file = memfd_create("ballast", 0);
    ballast.pages = check_calloc((size_t)most, sizeof *ballast.pages);
    test_limit(&(struct limit){
        limit_mappings, lift_mapping_limit, "*vm.max_map_count*", {0, 1, 2, 3, 5, 16}});
    drop_ballast(ballast.count);
    free(ballast.pages);
    close(ballast.file);
}

// Open MPI does not survive a failing malloc, so the heap gets its room before any limit.
static void reserve_heap(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    void *volatile room = malloc(32UL * MIB);
    free(room);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    CHECK(world.size > 1);
    reserve_heap();
    RUN(descriptors);
    RUN(file_size);
    RUN(address_space);
    RUN(mappings);
    return suite_finish();
}
