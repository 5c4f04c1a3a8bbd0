// A window of any kind behind one interface, so that one test serves them all.
#pragma once

#include "tests/mpi/support/buffer.h"
#include "tests/mpi/support/hints.h"
#include "tests/mpi/support/kind.h"

struct window {
    MPI_Win win; // disp_unit is 1
    MPI_Comm comm;
    const struct kind *kind;
    void *base;
    size_t size;      // of this rank's memory: at least as asked, and the same for the same request
    MPI_Aint *starts; // the displacement of each rank's first byte
    struct buffer buffer;
};

// Collective. The memory is zeroed, no epoch is open, and shmwin is proven to serve the window.
struct window window_open(const struct kind *kind, size_t bytes);
struct window window_open_on(MPI_Comm comm, const struct kind *kind, size_t bytes);

// Collective. Also checks that nothing was written just outside the user's memory.
void window_close(struct window *window);

// Collective, outside any epoch: orders all loads, stores and finished epochs before it against
// all those after it.
void window_settle(const struct window *window);

// The displacement of a byte of a rank's memory.
static inline MPI_Aint window_at(const struct window *window, int rank, size_t offset)
{
    return window->starts[rank] + (MPI_Aint)offset;
}
