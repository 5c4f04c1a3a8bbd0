// Feeds Open MPI's own monitoring, which wraps only the components that it was built with.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_monitoring_layer;
