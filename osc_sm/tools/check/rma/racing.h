// Shows a window's calls to the race checker.
#pragma once

#include "osc_sm/windows/layers/layer.h"

extern const struct shmwin_layer_class shmwin_racing_layer;

// A listener for window/refusal.h.
void shmwin_racing_note_broken_rule(const struct shmwin_window *window, const char *call,
                                    const char *rule);
