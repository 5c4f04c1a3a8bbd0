// The memory of a window that has one rank. It comes from the heap, so a forked child gets a copy,
// memory checkers see its bounds, and a freed block serves the next window without page faults.
#pragma once

#include "shmem/memory/placement.h"

struct shmwin_private_block {
    char *base; // NULL if it has no bytes
    size_t bytes, alignment;
    bool is_interleaved;
};

// Smaller blocks get huge pages only on request: malloc hands their addresses out again, and the
// advice would stay with them.
#define SHMWIN_PRIVATE_HUGE_THRESHOLD ((size_t)32 << 20)

// For a span that starts at offset 0. Returns 0 or -ENOMEM.
int shmwin_private_allocate(struct shmwin_stretch span, const struct shmwin_page_plan *plan,
                            struct shmwin_private_block *block);

// A zeroed block is allowed.
void shmwin_private_free(struct shmwin_private_block *block);
