// Huge pages for shared memory by MADV_COLLAPSE, which commits them at once. It is the last resort
// of a user who insists on huge pages where none come by first touch.
#pragma once

#include "shmem/base.h"

bool shmwin_collapse_is_offered(void);

// Commits `bytes` at `offset` in the file mapped at `base` as huge pages; all three are multiples
// of the huge page size. The range's policy deals pages to `nodes` NUMA nodes in turn. Stops when
// Linux has no more, or memory runs short. Returns the bytes done.
size_t shmwin_collapse(char *base, size_t offset, size_t bytes, size_t nodes);
