// Memory for created and dynamic windows, between two margins that nothing may write.
#pragma once

#include <mpi.h>
#include <stddef.h>

#include "tests/mpi/support/kind.h"

enum {
    BORROWED_BYTES = 1 << 20,
    // So small that even a test of a few elements has some on each side of the page boundary.
    PARTIAL_PAGE_BYTES = 48,
};

struct buffer {
    char *base;  // aligned to 16 bytes
    size_t size; // as asked, or more where the sort of memory needs whole pages
    enum memory memory;
    char *block;
    MPI_Win host; // of MEMORY_OTHER_WINDOW
};

// Both are collective over comm for MEMORY_OTHER_WINDOW. The contents are undefined.
struct buffer buffer_open(enum memory memory, size_t bytes, MPI_Comm comm);
void buffer_close(struct buffer *buffer);

// MPI_Alloc_mem, with the hint that asks for the pool.
void *pool_alloc(size_t bytes);

// Calls body with room for MEMORY_STACK in a frame below it.
void buffer_lend_stack(void (*body)(const struct kind *), const struct kind *kind);
