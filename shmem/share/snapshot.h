// Gives a forked child a private copy of what its parent has mapped from a backing file.
//
// The parent copies the file before the fork, since it may write again as soon as the child exists.
// The child then reads that copy into private memory at the same addresses.
#pragma once

#include "shmem/base.h"

// Returns the descriptor of a copy of the file `fd`. If there is no room for one, it says so on
// stderr and returns -1.
int shmwin_snapshot_take(int fd);

// In the child: makes every mapping of `fd` private. Without a `copy`, the child's stores are still
// its own, but it sees its parent's later ones. Returns false if Linux does not list the mappings.
bool shmwin_snapshot_adopt(int fd, int copy);

// Replaces the range by a copy-on-write mapping of the file.
bool shmwin_map_privately(int fd, uintptr_t start, uintptr_t end, size_t offset);
