// Memory on a GPU, which only the host can recognise and copy.
#pragma once

#include "osc_sm/runtime/host/host.h"

// Whether buffers may be on a GPU at all, and whether this one is.
bool shmwin_host_has_devices(void);
bool shmwin_host_is_on_device(const void *address);

// Either side may be on a GPU. These return an MPI class.
int shmwin_host_copy(void *to, const void *from, size_t bytes);
int shmwin_host_pack(void *to, const void *from, size_t count, MPI_Datatype type);
int shmwin_host_unpack(void *to, size_t count, MPI_Datatype type, const void *from);
