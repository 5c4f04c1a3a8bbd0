// Counts a window's operations and times its waits, for osc_shmwin_report and MPI_T.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_counting_layer;
