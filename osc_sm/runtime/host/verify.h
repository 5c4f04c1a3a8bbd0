// Checks that the host's structs are laid out as in our headers, which may change within a series.
// Each field that we read is compared with its known value in some object, such as MPI_DOUBLE.
#pragma once

#include "osc_sm/runtime/host/window.h"

// For the first window of a process. If the host does not fit, says so.
bool shmwin_host_verify(const struct shmwin_request *request);
