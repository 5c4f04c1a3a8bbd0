// NUMA policies for whole pages. One that Linux refuses is left out.
#pragma once

#include "shmem/base.h"

// These two are for a shared mapping. The policy belongs to the file, so it holds whichever process
// touches a page first.

// Pages go to `node` while it has room.
void shmwin_prefer_node(void *pages, size_t bytes, unsigned node);

// Pages go to all NUMA nodes that the process may use, in turn. Returns their number, at least 1.
size_t shmwin_interleave_nodes(void *pages, size_t bytes);

// Turns the same on or off for private memory.
void shmwin_interleave_private(void *pages, size_t bytes, bool is_on);
