// Creates and frees a window that spans nodes.
#pragma once

#include "osc_sm/runtime/config/hints.h"

// Whether shmwin is to serve a request whose ranks are on several nodes. By default it says no at
// once. If the user asks for such windows, the ranks vote, so that all give the same answer.
bool shmwin_spanning_is_wanted(const struct shmwin_request *request);

// Collective. Where a node cannot have its local window, all of it goes to another component.
int shmwin_spanning_create(const struct shmwin_request *request);

// NULL for a window on one node.
struct shmwin_hints *shmwin_spanning_hints(MPI_Win win);
