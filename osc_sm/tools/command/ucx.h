// From Open MPI 5.0.6 on, osc/ucx starts UCX to see whether it can serve a window. On a node
// without an RDMA card or a GPU it then declines and shuts UCX down, and does it all again for the
// next window. That costs milliseconds each time, whichever component serves the window.
#pragma once

// Excludes osc/ucx in the environment if it would decline every window of this job anyway. In any
// doubt it changes nothing. `arguments` are the launcher's, and `series` is such as "5.0".
void shmwin_exclude_idle_ucx(const char *series, char *const arguments[]);
