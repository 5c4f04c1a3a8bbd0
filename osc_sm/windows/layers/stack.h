// Builds a window's stack of layers, and redirects the window's calls to it.
#pragma once

#include "osc_sm/windows/window/window.h"

// The shared memory that the layers of a window will need, once it knows its ranks' sizes.
size_t shmwin_layers_shared_bytes(const struct shmwin_window *window);

// For a window that has its module, targets and control block. Returns 0 or -ENOMEM.
int shmwin_layers_create(struct shmwin_window *window);

// `was_used` is false for a window whose creation failed.
void shmwin_layers_free(struct shmwin_window *window, bool was_used);
