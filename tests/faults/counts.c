#include "tests/faults/counts.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tests/faults/support/census.h"
#include "tests/faults/support/imports.h"
#include "tests/faults/support/interposer.h"
#include "tests/mpi/support/suite.h"

enum { SYSTEM_CALLS, MAPPINGS, DESCRIPTORS, SHARED_KIB, COSTS };
static const char *const cost_names[COSTS] = {"system calls", "mappings", "descriptors",
                                              "KiB of shared memory"};
// How much a cost may differ by chance. The collectives touch a rank's buffers a few pages at a
// time.
static const long slack[COSTS] = {4, 0, 0, 32};

struct costs {
    long of[COSTS];
};

// The windows stay open, so that each step's mappings and memory can be counted.
static MPI_Win wins[8];
static int win_count;

static void allocate(MPI_Comm comm, MPI_Aint bytes)
{
    void *base;
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &base, &wins[win_count]);
    CHECK_SERVED(wins[win_count]);
    MPI_Win_fence(0, wins[win_count++]);
}

static void small_window(MPI_Comm comm)
{
    allocate(comm, 1000);
}

// Each piece ends in a part of a huge page.
static void large_window(MPI_Comm comm)
{
    allocate(comm, 3 << 20);
}

static void created_window(MPI_Comm comm)
{
    static char memory[1000];
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, comm, &wins[win_count]);
    CHECK_SERVED(wins[win_count]);
    MPI_Win_fence(0, wins[win_count++]);
}

static void collectives(MPI_Comm comm)
{
    static double numbers[128 * 16];
    MPI_Barrier(comm);
    MPI_Bcast(numbers, COUNT_OF(numbers), MPI_DOUBLE, 0, comm);
    MPI_Allreduce(MPI_IN_PLACE, numbers, COUNT_OF(numbers), MPI_DOUBLE, MPI_SUM, comm);
    MPI_Allgather(MPI_IN_PLACE, 16, MPI_DOUBLE, numbers, 16, MPI_DOUBLE, comm);
}

static const struct step {
    const char *name;
    void (*take)(MPI_Comm comm);
    bool grows; // in proportion to the ranks
} steps[] = {
    {"first window", small_window, false},
    {"later window", small_window, false},
    {"collectives", collectives, false},
    {"large window", large_window, false},
    {"first created window", created_window, true}, // maps the queues of every peer
    {"later created window", created_window, false},
};

// What the file behind a mapping holds in memory, whoever has touched it.
static long resident_kib(char *start, size_t bytes)
{
    size_t page = (size_t)getpagesize(), resident = 0;
    unsigned char *flags = check_calloc(bytes / page, 1);
    CHECK(mincore(start, bytes, flags) == 0);
    for (size_t i = 0; i < bytes / page; i++)
        resident += flags[i] & 1;
    free(flags);
    return (long)(resident * page / 1024);
}

// The leader maps all the files of its team, so it alone adds up their memory.
static struct costs take_stock(bool is_leader)
{
    struct costs held = {.of[DESCRIPTORS] = census_take().descriptors};
    char line[512], *rest;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        if (!strstr(line, "shmwin-") || !strstr(line, "(deleted)"))
            continue;
        uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, NULL, 16);
        held.of[MAPPINGS]++;
        held.of[SHARED_KIB] += is_leader ? resident_kib((char *)low, high - low) : 0;
    }
    fclose(maps);
    return held;
}

// The interposer sees all calls of the plug-ins that take a resource, but none that waits.
static long count_system_calls(struct tally tally)
{
    long calls = 0;
    for (int i = 0; i < MOST_FUNCTIONS; i++) {
        if (tally.calls[i] &&
            fnmatch("@(*alloc*|tsearch|opal_*)", interposer_name(i), FNM_EXTMATCH))
            calls += tally.calls[i];
    }
    return calls;
}

// shmwin reads the memory's limits again whenever the coarse clock has moved on. So that chance
// does not decide how often, that clock moves once in each step.
static time_t steps_taken;

static int read_stepped_clock(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC_COARSE)
        return clock_gettime(clock, now);
    *now = (struct timespec){.tv_sec = steps_taken};
    return 0;
}

static uintptr_t replace_clock(const char *name)
{
    return strcmp(name, "clock_gettime") == 0 ? (uintptr_t)read_stepped_clock : 0;
}

// The most that any rank spends of those for which `counts`.
static struct costs measure(const struct step *step, MPI_Comm comm, bool counts)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    struct costs before = take_stock(rank == 0);
    MPI_Barrier(comm);
    steps_taken++;
    interposer_arm((struct fault){0});
    step->take(comm);
    long calls = count_system_calls(interposer_disarm());
    MPI_Barrier(comm);
    struct costs spent = take_stock(rank == 0);
    for (int i = 0; i < COSTS; i++)
        spent.of[i] = counts ? spent.of[i] - before.of[i] : 0;
    spent.of[SHARED_KIB] /= ranks;
    spent.of[SYSTEM_CALLS] = counts ? calls : 0;
    MPI_Allreduce(MPI_IN_PLACE, spent.of, COSTS, MPI_LONG, MPI_MAX, comm);
    return spent;
}

// Each team is led by ranks that have had no window yet, and only they are counted.
static void measure_team(int first_fresh, int ranks, struct costs *costs)
{
    MPI_Comm comm;
    int place = (world.rank - first_fresh + world.size) % world.size;
    MPI_Comm_split(MPI_COMM_WORLD, place < ranks ? 0 : MPI_UNDEFINED, place, &comm);
    for (int i = 0; place < ranks && i < COUNT_OF(steps); i++)
        costs[i] = measure(&steps[i], comm, world.rank >= first_fresh);
    while (win_count > 0)
        MPI_Win_free(&wins[--win_count]);
    if (place < ranks)
        MPI_Comm_free(&comm);
    MPI_Bcast(costs, COUNT_OF(steps) * COSTS, MPI_LONG, first_fresh, MPI_COMM_WORLD);
}

void costs_grow_no_faster_than_they_must(void)
{
    const int teams[] = {8, 32, 128};
    CHECK_EQUAL(world.size, 128);
    interposer_install();
    CHECK(imports_redirect(replace_clock) > 0);
    struct costs costs[COUNT_OF(teams)][COUNT_OF(steps)] = {0};
    for (int team = 0, first_fresh = 0; team < COUNT_OF(teams); first_fresh += teams[team++])
        measure_team(first_fresh, teams[team], costs[team]);
    for (int step = 0; world.rank == 0 && step < COUNT_OF(steps); step++) {
        for (int i = 0; i < COSTS; i++) {
            long few = costs[0][step].of[i], some = costs[1][step].of[i],
                 many = costs[2][step].of[i];
            printf("%-20s %4ld %4ld %4ld %s\n", steps[step].name, few, some, many, cost_names[i]);
            // A rank has one peer fewer than there are ranks.
            long growth = steps[step].grows ? teams[1] / (teams[0] - 1) + 1 : 1;
            CHECK_THAT(some <= few * growth + slack[i] && many <= some * growth + slack[i],
                       "%s: %ld, %ld and %ld %s", steps[step].name, few, some, many, cost_names[i]);
        }
    }
    CHECK(costs[0][0].of[SYSTEM_CALLS] > 0 && costs[0][0].of[MAPPINGS] > 0);
}
