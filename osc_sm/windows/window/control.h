// The control block: a window's shared state for synchronisation, atomics and counting. It lies at
// the start of the window's segment. These functions return 0 or a negative errno.
#pragma once

#include "osc_sm/windows/window/window.h"

// For a window of `data_bytes` in all.
size_t shmwin_control_bytes(int ranks, size_t data_bytes);

// Makes the file long enough and maps it as the window's segment, unless that is a spare.
int shmwin_control_map(struct shmwin_window *window, int fd, uint64_t id, size_t bytes,
                       size_t alignment);

// The same on the heap, for a window that has no file.
int shmwin_control_allocate(struct shmwin_window *window, size_t bytes);

// Sets up this rank's view of the control block.
int shmwin_control_attach(struct shmwin_window *window, size_t data_bytes,
                          const struct shmwin_locality *localities);
