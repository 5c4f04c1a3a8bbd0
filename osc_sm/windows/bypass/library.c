// libshmwin_bypass.so.
#include "osc_sm/windows/bypass/calls.h"

#define CALLS SHMWIN_BYPASS_CALLS
#define CONNECTOR shmwin_bypass_connect
#include "osc_sm/windows/preload/jumps.h"
