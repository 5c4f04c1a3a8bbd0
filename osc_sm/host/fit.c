#include "osc_sm/host/fit.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_OF(number) #number
#define SERIES(major, minor) "Open MPI v" TEXT_OF(major) "." TEXT_OF(minor) "."

// One line for the job, not one for each rank and plug-in.
static bool is_spokesman(const char *component)
{
    const char *rank = getenv("PMIX_RANK");
    return !strcmp(component, "osc") && (!rank || !strcmp(rank, "0"));
}

bool shmwin_host_fits(const char *component)
{
    static const char series[] = SERIES(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION);
    char running[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(running, &length);
    if (!strncmp(running, series, strlen(series)))
        return true;
    if (is_spokesman(component))
        fprintf(stderr,
                "shmwin: built for %sx but loaded into %.*s, so it steps aside; "
                "rebuild it with this Open MPI on PATH\n",
                series, (int)strcspn(running, ","), running);
    return false;
}
