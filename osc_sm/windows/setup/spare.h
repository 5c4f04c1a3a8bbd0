// The segment of the last small window, kept for a next one just like it. Libraries that open a
// window for each step are spared the system calls and page faults, which are most of its cost.
#pragma once

#include "osc_sm/windows/window/window.h"

// Takes the segment from a window that all ranks have finished with, if it is small.
void shmwin_spare_keep(struct shmwin_window *window);

// Gives a new window the spare as its segment, if this rank asked the same of the old one, and
// returns its id; else 0. If all ranks take the same segment, they are those of the old window and
// it has the same layout. Call it before any segment is mapped for the window.
uint64_t shmwin_spare_take(struct shmwin_window *window, size_t bytes);

// Zeroes this rank's part of a spare that all ranks have taken.
void shmwin_spare_clear(const struct shmwin_window *window);

void shmwin_spare_drop(void);
