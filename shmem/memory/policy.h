// NUMA policies for whole pages of a shared mapping. A policy belongs to the file, so it holds
// whichever process touches a page first. One that the kernel refuses is left out.
#pragma once

#include "shmem/base.h"

// Pages go to `node` while it has room.
void shmwin_prefer_node(void *pages, size_t bytes, unsigned node);

// Pages go to all nodes that the process may use, in turn.
void shmwin_interleave_nodes(void *pages, size_t bytes);
