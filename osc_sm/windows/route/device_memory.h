// Window memory on a GPU. Only its owner can touch it, so peers reach it through the queue.
#pragma once

#include "osc_sm/windows/window/window.h"

// Whether this memory of the window is on a GPU. If so, the process serves such memory from now on.
bool shmwin_admit_device_memory(const struct shmwin_window *window, const void *base, size_t bytes);
