// The layer that counts and times a window's calls by call site, for "shmwin profile".
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_profiling_layer;
