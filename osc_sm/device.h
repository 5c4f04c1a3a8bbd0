// Origin and result buffers on a GPU.
#ifndef SHMWIN_DEVICE_H
#define SHMWIN_DEVICE_H

#include "osc_sm/host/host.h"

// Makes the communication calls of a window test their buffers. Only where the host has an
// accelerator, so that other jobs pay nothing.
void shmwin_serve_device_buffers(ompi_osc_base_module_t *module);

#endif
