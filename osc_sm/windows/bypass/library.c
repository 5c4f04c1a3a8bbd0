// libshmwin_bypass.so, the preloaded library whose jumps lead MPI's small calls to entries.c.
#include "osc_sm/windows/bypass/calls.h"

#define CALLS SHMWIN_BYPASS_CALLS
#define CONNECTOR shmwin_bypass_connect
#include "osc_sm/windows/preload/jumps.h"
