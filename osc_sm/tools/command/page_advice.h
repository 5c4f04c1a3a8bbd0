// The causes that lie in a window's pages. Each function is a shmwin_finder.
#pragma once

#include "osc_sm/tools/command/cause.h"

shmwin_finder shmwin_find_one_toucher, shmwin_find_small_pages, shmwin_find_idle_pieces;
