// Shows a window's calls to the race checker.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_racing_layer;
