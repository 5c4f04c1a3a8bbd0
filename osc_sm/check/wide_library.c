// The jumps of libshmwin_check_wide.so.
#include "osc_sm/check/calls.h"

#define CALLS SHMWIN_CHECKED_WIDE_CALLS
#define CONNECTOR shmwin_check_wide_connect
#include "osc_sm/preload/jumps.h"
