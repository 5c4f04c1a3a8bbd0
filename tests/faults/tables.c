// Large windows as an ordinary user gets them: huge pages by first touch, within a bound, and
// ordinary ones where the site allows no others.
#include <string.h>
#include <sys/syscall.h>

#include "shmem/memory/budget.h"
#include "shmem/memory/linux.h"
#include "tests/core/memory/offer.h"
#include "tests/faults/support/attempt.h"
#include "tests/faults/support/census.h"
#include "tests/faults/support/confine.h"
#include "tests/mpi/support/suite.h"

static size_t page, huge, available;

struct table {
    MPI_Win win;
    char *base;
    size_t bytes;
};

// Rank 0 holds all of it.
static struct table table_open(MPI_Comm comm, size_t bytes, const char *hints)
{
    struct table table = {.bytes = bytes / huge * huge};
    MPI_Info info = hints_create(hints);
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Win_allocate_shared(rank ? 0 : (MPI_Aint)table.bytes, 1, info, comm, &table.base,
                            &table.win);
    MPI_Info_free(&info);
    CHECK_SERVED(table.win);
    MPI_Win_shared_query(table.win, 0, &(MPI_Aint){0}, &(int){0}, &table.base);
    return table;
}

// Collective.
static size_t resident_bytes(struct table table)
{
    size_t pages = table.bytes / page, resident = 0;
    unsigned char *flags = check_calloc(pages, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(mincore(table.base, table.bytes, flags) == 0);
    for (size_t i = 0; i < pages; i++)
        resident += flags[i] & 1;
    free(flags);
    MPI_Barrier(MPI_COMM_WORLD);
    return resident * page;
}

// What /proc/self/smaps shows to have been advised of the table.
static size_t advised_bytes(struct table table)
{
    char line[512], *rest;
    size_t bytes = 0, length = 0;
    FILE *smaps = fopen("/proc/self/smaps", "r");
    CHECK(smaps);
    while (fgets(line, sizeof line, smaps)) {
        uintptr_t low = strtoul(line, &rest, 16);
        if (*rest == '-')
            length =
                low - (uintptr_t)table.base < table.bytes ? strtoul(rest + 1, NULL, 16) - low : 0;
        else if (strstr(line, "VmFlags:") && strstr(line, " hg"))
            bytes += length;
    }
    fclose(smaps);
    return bytes;
}

// The last rank touches a byte at each of a few places, and then all read them.
static void touch_here_and_there(struct table table, size_t page_bytes)
{
    enum { PLACES = 4 };
    CHECK_EQUAL(resident_bytes(table), 0);
    for (size_t i = 1; world.next == 0 && i <= PLACES; i++)
        table.base[table.bytes / PLACES * i - 1] = (char)i;
    CHECK_EQUAL(resident_bytes(table), PLACES * page_bytes);
    for (size_t i = 1; i <= PLACES; i++)
        CHECK_EQUAL(table.base[table.bytes / PLACES * i - 1], i);
    CHECK_EQUAL(census_read("/proc/self/smaps_rollup", "ShmemPmdMapped:") * 1024,
                page_bytes == huge ? PLACES * huge : 0);
}

static void a_quarter_of_the_memory_gets_huge_pages_by_touch(void)
{
    const char *const hints[] = {NULL, "alloc_shared_noncontig=true", "shmwin_huge_pages=true",
                                 "shmwin_huge_pages=false"};
    for (int i = 0; i < COUNT_OF(hints); i++) {
        check_detail("%s", hints[i] ? hints[i] : "no hints");
        struct table table = table_open(MPI_COMM_WORLD, available / 4, hints[i]);
        touch_here_and_there(table, i < 3 ? huge : page);
        MPI_Win_free(&table.win);
    }
}

// Each rank has a window of its own, and then shares others. Other processes may take or free some
// memory meanwhile.
static void windows_together_stay_within_half_of_the_memory(void)
{
    for (int round = 0; round < 2; round++) {
        struct table tables[] = {table_open(MPI_COMM_SELF, available / 16, NULL),
                                 table_open(MPI_COMM_WORLD, available / 4, NULL),
                                 table_open(MPI_COMM_WORLD, available / 2, NULL),
                                 table_open(MPI_COMM_WORLD, available / 4, NULL)};
        size_t advised = 0;
        for (int i = 0; i < COUNT_OF(tables); i++)
            advised += advised_bytes(tables[i]) * (i ? 1 : (size_t)world.size);
        CHECK_THAT(advised > available * 2 / 5 && advised < available * 3 / 5, "%zu of %zu bytes",
                   advised, available);
        for (int i = 0; i < COUNT_OF(tables); i++)
            MPI_Win_free(&tables[i].win);
    }
}

static void a_window_of_some_ranks_gets_only_their_share(void)
{
    struct table table = table_open(MPI_COMM_SELF, available / 2, NULL);
    size_t advised = advised_bytes(table) * (size_t)world.size;
    CHECK(advised > available * 2 / 5 && advised < available * 3 / 5);
    MPI_Win_free(&table.win);
}

// As in a container whose seccomp profile forbids namespaces.
static void without_namespaces_pages_are_ordinary_unless_insisted_on(void)
{
    confine_deny_call(SYS_unshare);
    struct table table = table_open(MPI_COMM_WORLD, 8 * huge, NULL);
    touch_here_and_there(table, page);
    MPI_Win_free(&table.win);

    table = table_open(MPI_COMM_WORLD, 8 * huge, "shmwin_huge_pages=true");
    CHECK_EQUAL(resident_bytes(table), madvise(NULL, 0, MADV_COLLAPSE) == 0 ? table.bytes : 0);
    MPI_Win_free(&table.win);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    page = (size_t)getpagesize();
    huge = page * (page / 8);
    available = shmwin_budget().available;
    MPI_Bcast(&available, sizeof available, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(geteuid() != 0 || (confine_become_stranger() && prctl(PR_SET_DUMPABLE, 1L) == 0));
    if (on_any_rank(MPI_COMM_WORLD, !has_huge_pages_by_touch())) {
        MPI_Finalize();
        return EXIT_SKIPPED;
    }
    RUN(a_quarter_of_the_memory_gets_huge_pages_by_touch);
    RUN(windows_together_stay_within_half_of_the_memory);
    RUN(a_window_of_some_ranks_gets_only_their_share);
    RUN(without_namespaces_pages_are_ordinary_unless_insisted_on);
    return suite_finish();
}
