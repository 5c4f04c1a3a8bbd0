// Huge pages for shared memory by MADV_COLLAPSE, which needs neither privileges nor set-up.
#pragma once

#include "shmem/base.h"

bool shmwin_collapse_is_offered(void);

// Commits `bytes` at `offset` in the file mapped at `base` as huge pages; all three are multiples
// of the huge page size. The range's policy deals pages to `nodes` NUMA nodes in turn. Stops when
// the kernel has no more, or the machine has `ceiling` bytes in shared huge pages. Returns bytes
// done.
size_t shmwin_collapse(char *base, size_t offset, size_t bytes, size_t nodes, size_t ceiling);
