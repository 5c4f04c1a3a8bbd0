#include "tests/mpi/support/suite.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct world world;

static int cases_run;

static bool case_is_chosen(const char *name)
{
    const char *pattern = getenv("SHMWIN_TEST_CASE");
    return !pattern || fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool kind_is_chosen(const struct kind *kind)
{
    const char *pattern = getenv("SHMWIN_TEST_KIND");
    if (pattern && strcmp(pattern, "private") == 0)
        return kind_is_private(kind);
    return !pattern || fnmatch(pattern, kind->name, FNM_EXTMATCH) == 0;
}

void suite_start(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    world.next = (world.rank + 1) % world.size;
    world.previous = (world.rank + world.size - 1) % world.size;
}

void suite_run(const char *name, void (*test)(void))
{
    if (!case_is_chosen(name))
        return;
    check_begin("%s", name);
    test();
    cases_run++;
}

void suite_run_on_kinds(const char *name, void (*test)(const struct kind *))
{
    for (const struct kind *kind = kinds; kind->name; kind++) {
        if (!case_is_chosen(name) || !kind_is_chosen(kind))
            continue;
        check_begin("%s on %s", name, kind->name);
        buffer_lend_stack(test, kind);
        cases_run++;
    }
}

int suite_finish(void)
{
    check_begin("MPI_Finalize");
    MPI_Finalize();
    CHECK_THAT(cases_run > 0, "no case was chosen");
    if (world.rank == 0)
        printf("%d cases passed on %d ranks\n", cases_run, world.size);
    return EXIT_SUCCESS;
}
