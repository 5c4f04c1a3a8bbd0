// Linked into a program, makes its Open MPI claim to be of a series that no build is for.
#include <mpi.h>
#include <stdio.h>

int PMPI_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Open MPI v3.1.6, package: none");
    return MPI_SUCCESS;
}
