// What an installed Open MPI says of itself.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct shmwin_open_mpi {
    char mpirun[PATH_MAX];
    char series[16]; // such as "5.0"
};

struct shmwin_open_mpi_build {
    char library_dir[PATH_MAX]; // empty if unknown
    bool lacks_dlopen;
};

// The launcher's Open MPI or, for a launcher such as srun, that of the default mpirun.
bool shmwin_open_mpi_find(struct shmwin_open_mpi *open_mpi);

// Asks the ompi_info beside its mpirun, which may take a second.
void shmwin_open_mpi_describe(const struct shmwin_open_mpi *open_mpi,
                              struct shmwin_open_mpi_build *build);
