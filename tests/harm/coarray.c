// A coarray program whose runtime is linked statically, as "caf" does by default: its executable
// starts libgfortran and itself attaches memory. gfortran frees a component, allocates it again and
// relies on getting the same address, which the runtime later hands to MPI_Free_mem.
#include <mpi.h>

#include "tests/core/share/census.h"
#include "tests/mpi/support/check.h"
#include "tests/mpi/support/hints.h"

void start_fortran(int argc, char **argv) __asm__("_gfortran_set_args");

int main(int argc, char **argv)
{
    void *component;
    MPI_Win win;
    start_fortran(argc, argv);
    MPI_Init(NULL, NULL);
    check_begin("a component comes from the heap");
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_HINT(win, "shmwin_version", SHMWIN_VERSION);
    MPI_Alloc_mem(4000, MPI_INFO_NULL, &component);
    MPI_Win_attach(win, component, 4000);
    CHECK(!census_is_shared(component));
    MPI_Win_detach(win, component);
    MPI_Free_mem(component);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
