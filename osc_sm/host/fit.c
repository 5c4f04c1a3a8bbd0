#include "osc_sm/host/fit.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_OF(number) #number
#define SERIES(major, minor) "Open MPI v" TEXT_OF(major) "." TEXT_OF(minor) "."

bool shmwin_host_speaks_for_job(void)
{
    const char *rank = getenv("PMIX_RANK");
    return !rank || !strcmp(rank, "0");
}

bool shmwin_host_fits(const char *component)
{
    static const char series[] = SERIES(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION);
    char running[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(running, &length);
    if (!strncmp(running, series, strlen(series)))
        return true;
    if (!strcmp(component, "osc") && shmwin_host_speaks_for_job())
        fprintf(stderr,
                "shmwin: built for %sx but loaded into %.*s, so it steps aside; "
                "rebuild it with this Open MPI on PATH\n",
                series, (int)strcspn(running, ","), running);
    return false;
}
