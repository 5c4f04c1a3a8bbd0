// The MPI job behind "shmwin info": it uses a window of each kind, and rank 0 says who served it.
// It may run on an Open MPI that shmwin does not fit, so it keeps to the public interface.
// usage: shmwin-probe SERIES
#include "osc_sm/tools/command/diagnosis.h"
#include "osc_sm/tools/command/row.h"
#include "shmem/base.h"

#include <errno.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum kind { SHARED, ALLOCATED, CREATED, POOLED, DYNAMIC, KINDS };

static const char *const labels[KINDS] = {
    [SHARED] = "MPI_Win_allocate_shared", [ALLOCATED] = "MPI_Win_allocate",
    [CREATED] = "MPI_Win_create",         [POOLED] = "  on the pool (opt-in)",
    [DYNAMIC] = "MPI_Win_create_dynamic",
};

static int rank, peer;

static bool holds_for_all(bool condition)
{
    MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return condition;
}

static MPI_Aint peers(MPI_Aint mine)
{
    MPI_Sendrecv_replace(&mine, 1, MPI_AINT, peer, 0, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return mine;
}

// `*cell` comes in as the memory for the kinds that do not allocate their own.
static int open_window(enum kind kind, int **cell, MPI_Win *window)
{
    const MPI_Aint size = sizeof **cell;
    switch (kind) {
    case SHARED:
        return MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, cell, window);
    case ALLOCATED:
        return MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, cell, window);
    case DYNAMIC:
        return MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, window);
    default:
        return MPI_Win_create(*cell, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, window);
    }
}

static bool put_arrives(enum kind kind, int *cell, MPI_Win window)
{
    MPI_Aint target = 0;
    if (kind == DYNAMIC) {
        MPI_Win_attach(window, cell, sizeof *cell);
        target = peers((MPI_Aint)cell);
    }
    *cell = -1;
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, peer, target, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    if (kind == DYNAMIC)
        MPI_Win_detach(window, cell);
    return holds_for_all(*cell == peer);
}

static bool read_hint(MPI_Win window, const char *key, char value[MPI_MAX_INFO_VAL])
{
    MPI_Info hints;
    int found;
    MPI_Win_get_info(window, &hints);
    MPI_Info_get(hints, key, MPI_MAX_INFO_VAL - 1, value, &found);
    MPI_Info_free(&hints);
    return found;
}

// Stock components name their windows after themselves, as in "rdma window 3", all but sm.
static void print_other_server(enum kind kind, MPI_Win window)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Win_get_name(window, name, &length);
    name[strcspn(name, " ")] = '\0';
    shmwin_row(labels[kind], "served by Open MPI's osc/%s", length ? name : "sm");
}

static void print_route(enum kind kind, MPI_Win window, const char *version)
{
    char route[MPI_MAX_INFO_VAL] = "";
    read_hint(window, "shmwin_route", route);
    shmwin_row(labels[kind], "served by shmwin %s, route %s", version, route);
    if (kind == POOLED && strncmp(route, "direct", strlen("direct")) != 0) {
        SHMWIN_PROBLEM("such windows miss the direct path");
        SHMWIN_REMEDY("lift any ulimit -f, and leave shmwin out of any \"mpool = ^...\" list");
    }
}

static void print_collectives(void)
{
    MPI_Win window;
    int *cell = NULL;
    char mode[MPI_MAX_INFO_VAL] = "none";
    if (!holds_for_all(open_window(ALLOCATED, &cell, &window) == MPI_SUCCESS))
        return;
    read_hint(window, "shmwin_collectives", mode);
    MPI_Win_free(&window);
    if (strcmp(mode, "none") != 0)
        shmwin_row("collectives", "served on communicators that have had a window, mode %s", mode);
    else
        shmwin_row("collectives",
                   "left to Open MPI; see osc_shmwin_collectives, and any \"coll\" list");
}

// Returns whether shmwin served the window, and served it right.
static bool try_window(enum kind kind, int *cell)
{
    MPI_Win window;
    char version[MPI_MAX_INFO_VAL];
    if (!holds_for_all(open_window(kind, &cell, &window) == MPI_SUCCESS)) {
        shmwin_row(labels[kind], "could not be opened");
        return false;
    }
    bool arrived = put_arrives(kind, cell, window);
    bool ours = read_hint(window, "shmwin_version", version);
    if (ours)
        print_route(kind, window, version);
    else
        print_other_server(kind, window);
    if (!arrived) {
        SHMWIN_PROBLEM("a put did not arrive");
        SHMWIN_REMEDY("do not use this component here, and report the fault with this output");
    }
    MPI_Win_free(&window);
    return ours && arrived;
}

// This is tried between ranks and not in the command, because Open MPI changes who may trace a
// rank.
static void try_process_vm(void)
{
    int theirs = -1;
    pid_t pid = (pid_t)peers(getpid());
    struct iovec to = {&theirs, sizeof theirs};
    struct iovec from = {(void *)peers((MPI_Aint)&rank), sizeof rank};
    int error = process_vm_readv(pid, &to, 1, &from, 1, 0) < 0 ? errno : 0;
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (holds_for_all(theirs == peer))
        shmwin_row("process_vm_*", "allowed");
    else
        shmwin_print_process_vm_denial(error);
}

// The fastest of several, because a busy node only adds time.
static void time_windows(void)
{
    double fastest = INFINITY;
    for (int turn = 0; turn < 4; turn++) {
        MPI_Win window;
        int *cell = NULL;
        double start = MPI_Wtime();
        if (open_window(ALLOCATED, &cell, &window) != MPI_SUCCESS)
            return;
        MPI_Win_free(&window);
        double seconds = MPI_Wtime() - start;
        fastest = seconds < fastest ? seconds : fastest;
    }
    shmwin_print_window_cost(fastest);
}

static bool ranks_share_a_node(void)
{
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return size == 2;
}

static bool ranks_are_one_job(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) {
        SHMWIN_PROBLEM("the two ranks are not in one job");
        SHMWIN_REMEDY("use the launcher of this MPI library (SHMWIN_MPIRUN)");
    }
    return size == 2;
}

SHMWIN_NOINLINE static int *alloc_from_pool(void)
{
    int *cell;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpool_hints", "mpool=shmwin");
    MPI_Alloc_mem(sizeof *cell, info, &cell);
    MPI_Info_free(&info);
    return cell;
}

static bool try_windows(const char *series)
{
    int private, *pooled = alloc_from_pool();
    bool served = true, is_one_node = ranks_share_a_node();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (enum kind kind = is_one_node ? SHARED : ALLOCATED; kind < KINDS; kind++)
        served &= try_window(kind, kind == POOLED ? pooled : &private);
    MPI_Free_mem(pooled);
    if (rank == 0 && !shmwin_print_spanning(!served && !is_one_node) && !served)
        shmwin_print_diagnosis(series);
    if (is_one_node && served)
        print_collectives();
    if (is_one_node)
        try_process_vm();
    if (is_one_node && served)
        time_windows();
    return served;
}

int main(int argc, char *argv[])
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = rank ^ 1;
    if (rank != 0 && !freopen("/dev/null", "w", stdout))
        MPI_Abort(MPI_COMM_WORLD, 1);

    shmwin_print_library();
    bool served = ranks_are_one_job() && try_windows(argc > 1 ? argv[1] : "");
    puts(served ? SHMWIN_ROW_SERVED : SHMWIN_ROW_NOT_SERVED);
    fflush(stdout);
    MPI_Finalize();
    return 0; // a failure would make mpirun bury the explanation under its own
}
