#include "osc_sm/runtime/host/verify.h"

#include "osc_sm/runtime/host/description.h"
#include "osc_sm/runtime/host/fit.h"

#include <string.h>

// Plain numbers are checked first, so that a wrong layout shows before a pointer is followed.
static bool window_fits(const struct shmwin_request *request)
{
    MPI_Win win = request->win;
    int members, ranks;
    PMPI_Comm_size(request->comm, &ranks);
    return win->w_flavor == request->flavor && shmwin_host_errors_are_fatal(win) &&
           !shmwin_host_module_of(win) &&
           PMPI_Group_size(shmwin_host_window_group(win), &members) == MPI_SUCCESS &&
           members == ranks;
}

static bool predefined_types_fit(void)
{
    MPI_Datatype type = MPI_DOUBLE, pair = MPI_SHORT_INT;
    return shmwin_datatype_size(type) == sizeof(double) && shmwin_datatype_is_basic(type) &&
           shmwin_datatype_is_run(type, 2) && !shmwin_datatype_is_run(pair, 2) &&
           shmwin_datatype_is_predefined(pair) && !shmwin_datatype_is_basic(pair) &&
           shmwin_datatype_index(type) == (unsigned)PMPI_Type_c2f(type) &&
           shmwin_named_datatype(shmwin_datatype_index(pair)) == pair &&
           shmwin_named_like(type) == type && shmwin_representation_of(type) == SHMWIN_F64 &&
           shmwin_representation_of(MPI_C_FLOAT_COMPLEX) == SHMWIN_COMPLEX_F32;
}

static bool ops_fit(void)
{
    return shmwin_op_index(MPI_SUM) == (unsigned)PMPI_Op_c2f(MPI_SUM) &&
           shmwin_op_index(MPI_NO_OP) == (unsigned)PMPI_Op_c2f(MPI_NO_OP) &&
           shmwin_host_allows(MPI_SUM, MPI_DOUBLE) && shmwin_host_allows(MPI_BAND, MPI_INT) &&
           shmwin_host_allows(MPI_MAXLOC, MPI_2INT) && !shmwin_host_allows(MPI_BAND, MPI_DOUBLE) &&
           !shmwin_host_allows(MPI_MAXLOC, MPI_INT);
}

// A loop around strided blocks, which uses every field of a description.
static bool description_fits(MPI_Datatype type, ptrdiff_t high, size_t bytes)
{
    enum { MOST_STEPS = 16 };
    struct shmwin_step steps[MOST_STEPS];
    int32_t entries[MOST_STEPS * SHMWIN_PLAN_LISTED];
    struct shmwin_plan plan;
    size_t length = shmwin_flatten_steps(type);
    return shmwin_datatype_size(type) == bytes && shmwin_datatype_is_usable(type) && length > 0 &&
           length <= MOST_STEPS && shmwin_flatten(type, steps, entries, &plan) == MPI_SUCCESS &&
           plan.span.low == 0 && plan.span.high == high && plan.extent == high &&
           steps[0].size == 2 * sizeof(int) && shmwin_datatype_element(type) == MPI_INT;
}

static bool derived_types_fit(void)
{
    MPI_Datatype row, rows;
    PMPI_Type_vector(20, 2, 3, MPI_INT, &row);
    PMPI_Type_create_hvector(30, 1, 1000, row, &rows);
    PMPI_Type_commit(&rows);
    bool fits =
        description_fits(rows, 29 * 1000UL + (19 * 3 + 2) * sizeof(int), sizeof(int) * 30 * 20 * 2);
    PMPI_Type_free(&rows);
    PMPI_Type_free(&row);
    return fits;
}

bool shmwin_host_verify(const struct shmwin_request *request)
{
    if (!window_fits(request))
        return shmwin_host_step_aside(", whose windows are laid out otherwise");
    if (!predefined_types_fit() || !derived_types_fit())
        return shmwin_host_step_aside(", whose datatypes are laid out otherwise");
    return ops_fit() || shmwin_host_step_aside(", whose ops are laid out otherwise");
}
