// The jumps of libshmwin_check.so.
#include "osc_sm/tools/check/library/calls.h"

#define CALLS SHMWIN_CHECKED_CALLS
#define CONNECTOR shmwin_check_connect
#include "osc_sm/windows/preload/jumps.h"
