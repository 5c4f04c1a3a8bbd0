// Origin and result buffers on a GPU.
#ifndef SHMWIN_DEVICE_H
#define SHMWIN_DEVICE_H

#include "osc_sm/host/host.h"

// Makes the communication calls test their buffers.
void shmwin_serve_device_buffers(ompi_osc_base_module_t *module);

#endif
