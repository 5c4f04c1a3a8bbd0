// Shows a window's calls to the race checker.
#ifndef OSC_SM_LAYERS_RACING_H
#define OSC_SM_LAYERS_RACING_H

#include "osc_sm/layers/layer.h"

extern const struct shmwin_layer_class shmwin_racing_layer;

#endif
