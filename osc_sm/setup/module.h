// The functions that the host calls on a window without layers.
#ifndef SHMWIN_SETUP_MODULE_H
#define SHMWIN_SETUP_MODULE_H

#include "osc_sm/host/window.h"

extern const shmwin_module shmwin_plain_module;

#endif
