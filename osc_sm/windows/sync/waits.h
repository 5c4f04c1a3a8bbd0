// Explains a window's long waits to runtime/stuck/, which tells the user.
#pragma once

#include "osc_sm/windows/window/window.h"

// Adds the window's circle. The caller removes it before the window goes.
void shmwin_waits_explain(struct shmwin_window *window);
