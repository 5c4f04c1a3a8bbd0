// Ranks that come and go by MPI_Comm_spawn agree on who serves a window, and leave nothing behind.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/faults/support/exercise.h"
#include "tests/pool/exchange.h"

static char *program;

static MPI_Comm spawn(MPI_Comm parents, int count, char *role)
{
    // The launcher gives its own environment to spawned ranks, so ours goes with the command.
    char *arguments[256];
    int given = 0;
    for (char **setting = environ; *setting; setting++)
        if (!strncmp(*setting, "OMPI_MCA_osc", 12) || !strncmp(*setting, "OMPI_MCA_btl", 12) ||
            !strncmp(*setting, "OMPI_MCA_pml=", 13) || strstr(*setting, "component_path="))
            arguments[given++] = *setting;
    memcpy(arguments + given, (char *[]){program, role, NULL}, 3 * sizeof *arguments);
    MPI_Comm bridge;
    MPI_Comm_spawn("env", arguments, count, MPI_INFO_NULL, 0, parents, &bridge,
                   MPI_ERRCODES_IGNORE);
    return bridge;
}

static MPI_Comm merge(MPI_Comm bridge, bool is_new)
{
    MPI_Comm all;
    MPI_Intercomm_merge(bridge, is_new, &all);
    return all;
}

static void use_window(MPI_Comm comm, const char *kind)
{
    struct window window = window_open_on(comm, kind_named(kind), MIB);
    exercise(&window);
    window_close(&window);
}

// Jobs talk over another transport than their own ranks do. The parent comes last to the fence.
static void check_fence_takes_in_messages(MPI_Comm all, bool is_new)
{
    struct window window = window_open_on(all, kind_named("shared"), 8);
    bool receives = !is_new && world.rank == 0;
    int value = !receives;
    MPI_Request request;
    if (receives)
        MPI_Irecv(&value, 1, MPI_INT, world.size, 0, all, &request);
    MPI_Win_fence(0, window.win);
    usleep(receives ? 20000 : 2000);
    if (is_new)
        MPI_Send(&value, 1, MPI_INT, 0, 0, all);
    MPI_Win_fence(0, window.win);
    CHECK_EQUAL(value, 1);
    if (receives)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    window_close(&window);
}

static void work_once(MPI_Comm bridge, bool is_new)
{
    MPI_Comm all = merge(bridge, is_new);
    use_window(all, "create_alloc_mem");
    check_fence_takes_in_messages(all, is_new);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&bridge);
}

static void workers_that_have_ended_leave_nothing(void)
{
    size_t mappings = 0;
    for (int round = 0; round < 6; round++) {
        work_once(spawn(MPI_COMM_WORLD, 1, "worker"), false);
        if (round == 1)
            mappings = census_mappings();
    }
    CHECK(census_mappings() <= mappings + 4); // a worker may be slow to end
}

// Open MPI 4.1 does not come through MPI_Finalize after this, with or without windows.
static _Noreturn void finish_together(MPI_Comm all)
{
    use_window(all, "create_heap");
    use_window(all, "shared");
    MPI_Barrier(all);
    int rank;
    MPI_Comm_rank(all, &rank);
    if (rank == 0)
        puts("all ranks agreed"), fflush(stdout);
    if (rank == 0)
        MPI_Abort(all, 0);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    program = argv[0];
    signal(SIGPIPE, SIG_IGN);
    suite_start(MPI_THREAD_SINGLE);
    check_begin("%s", argv[argc - 1]);
    MPI_Comm_get_parent(&parent);
    if (argc > 1 && strcmp(argv[1], "worker") == 0) {
        work_once(parent, true);
        return MPI_Finalize();
    }
    if (argc > 1 && strcmp(argv[1], "second") == 0)
        finish_together(merge(parent, true));
    if (argc > 1 && strcmp(argv[1], "first") == 0)
        finish_together(merge(spawn(merge(parent, true), 1, "second"), false));
    if (argc > 1)
        finish_together(
            merge(spawn(merge(spawn(MPI_COMM_WORLD, 2, "first"), false), 1, "second"), false));
    RUN(workers_that_have_ended_leave_nothing);
    return suite_finish();
}
