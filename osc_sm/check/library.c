// The jumps of libshmwin_check.so.
#include "osc_sm/check/calls.h"

#define CALLS SHMWIN_CHECKED_CALLS
#define CONNECTOR shmwin_check_connect
#include "osc_sm/preload/jumps.h"
