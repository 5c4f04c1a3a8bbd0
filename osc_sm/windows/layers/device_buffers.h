// Origin and result buffers on a GPU.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_device_layer;
