// Feeds Open MPI's own monitoring, which wraps only the components that it was built with.
#ifndef OSC_SM_LAYERS_MONITORING_H
#define OSC_SM_LAYERS_MONITORING_H

#include "osc_sm/layers/layer.h"

extern const struct shmwin_layer_class shmwin_monitoring_layer;

#endif
