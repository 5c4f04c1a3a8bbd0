// The segment of the last small window, kept for a next one of the same ranks. Libraries that open
// a window for each step are spared the system calls and page faults, which are most of its cost.
#pragma once

#include "osc_sm/windows/window/window.h"

// Takes the segment from a window that all ranks have finished with, if it can serve again.
void shmwin_spare_keep(struct shmwin_window *window);

// Gives a new window the spare as its segment, if this rank's request matches that of the old
// window, and returns its id; else 0. If all ranks take the same segment, they are those of the old
// window. Call it before any segment is mapped for the window.
uint64_t shmwin_spare_take(struct shmwin_window *window, size_t bytes);

// For a spare that all ranks have taken. If it can hold the window's file, which ends at
// `needed.end`, zeroes this rank's part of that and returns true.
bool shmwin_spare_reuse(const struct shmwin_window *window, struct shmwin_stretch needed);

void shmwin_spare_drop(void);
