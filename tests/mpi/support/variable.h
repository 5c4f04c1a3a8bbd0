// An MPI_T performance variable, counted from its start.
#pragma once

#include <mpi.h>

struct variable {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
};

struct variable variable_start(const char *name, int variable_class);
unsigned long long variable_read(struct variable variable);
void variable_stop(struct variable variable);
