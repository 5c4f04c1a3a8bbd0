// The jumps of libshmwin_check_wide.so.
#include "osc_sm/tools/check/library/calls.h"

#define CALLS SHMWIN_CHECKED_WIDE_CALLS
#define CONNECTOR shmwin_check_wide_connect
#include "osc_sm/windows/preload/jumps.h"
