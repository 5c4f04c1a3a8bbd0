#include "tests/mpi/support/variable.h"

#include "tests/mpi/support/check.h"

struct variable variable_start(const char *name, int variable_class)
{
    struct variable variable;
    int index, count, provided;
    CHECK_EQUAL(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_get_index(name, variable_class, &index), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_session_create(&variable.session), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_handle_alloc(variable.session, index, NULL, &variable.handle, &count),
                MPI_SUCCESS);
    CHECK_EQUAL(count, 1);
    CHECK_EQUAL(MPI_T_pvar_start(variable.session, variable.handle), MPI_SUCCESS);
    return variable;
}

unsigned long long variable_read(struct variable variable)
{
    unsigned long long value;
    CHECK_EQUAL(MPI_T_pvar_read(variable.session, variable.handle, &value), MPI_SUCCESS);
    return value;
}

void variable_stop(struct variable variable)
{
    MPI_T_pvar_handle_free(variable.session, &variable.handle);
    MPI_T_pvar_session_free(&variable.session);
    MPI_T_finalize();
}
