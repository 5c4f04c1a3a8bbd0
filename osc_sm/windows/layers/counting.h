// Counts and times a window's calls, for osc_shmwin_report and for "shmwin profile".
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_counting_layer;
