// In a job on two hosts, windows within a host are shmwin's and windows across hosts are not.
#include <stdlib.h>

#include "tests/core/share/census.h"
#include "tests/faults/support/attempt.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 16 << 10 };

static MPI_Comm node;

static void within_a_host(const struct kind *kind)
{
    struct window window = window_open_on(node, kind, BYTES);
    exercise(&window);
    window_close(&window);
}

// The usual design: the network window exposes the memory of the hosts' shared windows.
static void both_on_the_same_memory(void)
{
    struct window inner = window_open_on(node, kind_named("shared"), BYTES), outer = inner;
    outer.comm = MPI_COMM_WORLD;
    outer.starts = (MPI_Aint[4]){0};
    MPI_Win_create(inner.base, BYTES, 1, MPI_INFO_NULL, outer.comm, &outer.win);
    CHECK_HINT(outer.win, "shmwin_version", "");
    exercise(&outer);
    exercise(&inner);
    MPI_Win_free(&outer.win);
    window_close(&inner);
}

// Another component may have registered the pages with a network card.
static void pages_of_a_network_window_do_not_move(void)
{
    char *memory = aligned_alloc(1 << 16, MIB);
    MPI_Info remap = hints_create("shmwin_remap=true");
    MPI_Win inner, outer;
    MPI_Win_create(memory, MIB, 1, remap, node, &inner);
    MPI_Win_create(memory, MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &outer);
    MPI_Win_free(&inner);
    CHECK(census_is_shared(memory));
    MPI_Win_free(&outer);
    MPI_Win_create(memory, MIB, 1, remap, node, &inner);
    MPI_Win_free(&inner);
    CHECK(!census_is_shared(memory));

    MPI_Win_create(memory, MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &outer);
    MPI_Win_create(memory, MIB, 1, remap, node, &inner);
    CHECK_HINT(inner, "shmwin_route", "queued");
    MPI_Win_free(&inner);
    MPI_Win_free(&outer);
    MPI_Info_free(&remap);
    free(memory);
}

static void across_hosts(const struct kind *kind)
{
    if (kind->flavor == MPI_WIN_FLAVOR_SHARED || kind->memory == MEMORY_OTHER_WINDOW)
        return;
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, BYTES);
    attempt_create(&attempt);
    CHECK_CLASS(attempt.creation_code, MPI_SUCCESS);
    CHECK(attempt_judge(&attempt));
    CHECK_HINT(attempt.window.win, "shmwin_version", "");
    exercise(&attempt.window);
    attempt_finish(&attempt);
}

static void sharing_across_hosts_is_an_error(void)
{
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind_named("shared"), BYTES);
    attempt_create(&attempt);
    CHECK_CLASS(attempt.creation_code, MPI_ERR_RMA_SHARED);
    attempt_finish(&attempt);
}

int main(void)
{
    int node_size;
    suite_start(MPI_THREAD_SINGLE);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    CHECK(world.size == 4 && node_size == 2);
    RUN(sharing_across_hosts_is_an_error);
    RUN_ON_KINDS(within_a_host);
    RUN_ON_KINDS(across_hosts);
    RUN(both_on_the_same_memory);
    RUN(pages_of_a_network_window_do_not_move);
    MPI_Comm_free(&node);
    return suite_finish();
}
