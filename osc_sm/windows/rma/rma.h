// The communication calls. Each returns an MPI class.
#pragma once

#include "osc_sm/runtime/host/window.h"

SHMWIN_SLOT_TYPE(put) shmwin_put;
SHMWIN_SLOT_TYPE(get) shmwin_get;
SHMWIN_SLOT_TYPE(rput) shmwin_rput;
SHMWIN_SLOT_TYPE(rget) shmwin_rget;
SHMWIN_SLOT_TYPE(accumulate) shmwin_accumulate;
SHMWIN_SLOT_TYPE(get_accumulate) shmwin_get_accumulate;
SHMWIN_SLOT_TYPE(raccumulate) shmwin_raccumulate;
SHMWIN_SLOT_TYPE(rget_accumulate) shmwin_rget_accumulate;
SHMWIN_SLOT_TYPE(fetch_and_op) shmwin_fetch_and_op;
SHMWIN_SLOT_TYPE(compare_and_swap) shmwin_compare_and_swap;
