// A series does not fix the host's structs, so all that we read of them is checked against objects
// whose values are known.
#pragma once

#include "osc_sm/runtime/host/window.h"

// For the first window of a process. If the host does not fit, says so.
bool shmwin_host_verify(const struct shmwin_request *request);
