// The host's window object, and the table of functions that it calls on one.
#pragma once

#include "osc_sm/runtime/host/host.h"

#include <ompi/mca/osc/osc.h>
#include <ompi/win/win.h>

typedef ompi_osc_base_module_t shmwin_module;
typedef opal_info_t shmwin_info;

// A table's function, and its type.
#define SHMWIN_SLOT(slot) osc_##slot
#define SHMWIN_SLOT_TYPE(slot) __typeof__(*((shmwin_module *)0)->osc_##slot)

// The arguments of MPI_Win_create and its kin, as the host hands them on.
struct shmwin_request {
    MPI_Win win;
    void **base;
    size_t size;
    shmwin_disp_unit disp_unit;
    MPI_Comm comm;
    shmwin_info *info;
    int flavor;
    int *model;
};

SHMWIN_INLINE shmwin_module *shmwin_host_module_of(MPI_Win win)
{
    return win->w_osc_module;
}

SHMWIN_INLINE bool shmwin_host_errors_are_fatal(MPI_Win win)
{
    return win->error_handler == MPI_ERRORS_ARE_FATAL;
}

SHMWIN_INLINE void shmwin_host_set_module(MPI_Win win, shmwin_module *module)
{
    win->w_osc_module = module;
}

// Stands for the name of a window that MPI_Win_set_name has not named.
#define SHMWIN_UNNAMED "(unnamed)"
const char *shmwin_host_window_name(MPI_Win win);

// The window's group, without a new reference: the caller must not free it.
MPI_Group shmwin_host_window_group(MPI_Win win);

// The same on all ranks of the window.
bool shmwin_host_spans_nodes(MPI_Win win);

// Even when freeing fails, the host releases a window's info object and its Fortran handle. The
// first function prevents that, and keeps the handle in `*handle`, which is -1 at first. The second
// gives it back when freeing succeeds.
void shmwin_host_keep_usable(MPI_Win win, int *handle);
void shmwin_host_let_free(MPI_Win win, int handle);
