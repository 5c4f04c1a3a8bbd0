// The layer that finds out how the ranks have used the pages of a window whose memory is ours.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_pages_layer;

// Call it after a fence or a collective. It notes which large windows other ranks have filled
// before this rank has touched them. Thread-safe.
void shmwin_pages_look_for_filled(void);
