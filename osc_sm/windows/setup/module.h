// The functions that the host calls on a window without layers.
#pragma once

#include "osc_sm/runtime/host/window.h"

extern const shmwin_module shmwin_plain_module;
