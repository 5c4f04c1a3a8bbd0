// Counts and times a window's calls, for osc_shmwin_report and for "shmwin profile".
#ifndef SHMWIN_LAYERS_COUNTING_H
#define SHMWIN_LAYERS_COUNTING_H

#include "osc_sm/layers/layer.h"

extern const struct shmwin_layer_class shmwin_counting_layer;

#endif
