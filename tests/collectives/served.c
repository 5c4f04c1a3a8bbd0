#include "tests/collectives/served.h"

#include "tests/mpi/support/variable.h"

#include <stdio.h>

static struct variable calls;

void served_start(int thread_level)
{
    CHECK(setenv("OMPI_MCA_osc_shmwin_report", "1", true) == 0);
    // Who serves a call must not depend on how busy the machine is, unless a test wants that.
    CHECK(setenv("OMPI_MCA_osc_shmwin_patience", "1000000000", false) == 0);
    suite_start(thread_level);
    calls = variable_start("osc_shmwin_served_collectives", MPI_T_PVAR_CLASS_COUNTER);
}

int served_finish(void)
{
    variable_stop(calls);
    return suite_finish();
}

unsigned long long served_calls(void)
{
    return variable_read(calls);
}

void served_open_window(MPI_Comm comm, const char *hints, const char *mode)
{
    MPI_Info info = hints_create(hints);
    MPI_Win win;
    void *base;
    MPI_Win_allocate_shared(8, 1, info, comm, &base, &win);
    CHECK_SERVED(win);
    if (mode)
        CHECK_HINT(win, "shmwin_collectives", mode);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

MPI_Comm served_communicator(const char *mode)
{
    char hints[64];
    MPI_Comm comm;
    snprintf(hints, sizeof hints, "shmwin_collectives=%s", mode);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    served_open_window(comm, hints, world.size > 1 ? mode : "none");
    return comm;
}
