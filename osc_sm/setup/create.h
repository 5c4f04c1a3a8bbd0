// Creates a window on all ranks or on none.
#ifndef SHMWIN_CREATE_H
#define SHMWIN_CREATE_H

#include "osc_sm/host/host.h"

// The arguments of the host's query and select.
struct shmwin_order {
    ompi_win_t *win;
    void **base;
    size_t size;
    int disp_unit;
    ompi_communicator_t *comm;
    opal_info_t *info;
    int flavor;
    int *model;
};

// Collective. Returns an MPI class, or what another component returned that the window went to.
int shmwin_create(const struct shmwin_order *order);

#endif
