// Origin and result buffers on a GPU.
#ifndef SHMWIN_LAYERS_DEVICE_H
#define SHMWIN_LAYERS_DEVICE_H

#include "osc_sm/layers/layer.h"

extern const struct shmwin_layer_class shmwin_device_layer;

#endif
