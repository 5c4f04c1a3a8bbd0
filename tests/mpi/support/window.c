#include "tests/mpi/support/window.h"

#include <stdlib.h>
#include <string.h>

static void allocate(struct window *window, MPI_Info info)
{
    MPI_Aint size = (MPI_Aint)window->size;
    if (window->kind->flavor == MPI_WIN_FLAVOR_SHARED)
        MPI_Win_allocate_shared(size, 1, info, window->comm, &window->base, &window->win);
    else
        MPI_Win_allocate(size, 1, info, window->comm, &window->base, &window->win);
}

// Returns the displacement of the memory.
static MPI_Aint expose(struct window *window, MPI_Info info)
{
    window->buffer = buffer_open(window->kind->memory, window->size, window->comm);
    window->base = window->buffer.base;
    window->size = window->buffer.size;

    MPI_Aint size = (MPI_Aint)window->size, start = 0;
    if (window->kind->flavor == MPI_WIN_FLAVOR_CREATE) {
        MPI_Win_create(window->base, size, 1, info, window->comm, &window->win);
    } else {
        MPI_Win_create_dynamic(info, window->comm, &window->win);
        MPI_Win_attach(window->win, window->base, size);
        MPI_Get_address(window->base, &start);
    }
    return start;
}

struct window window_open_on(MPI_Comm comm, const struct kind *kind, size_t bytes)
{
    struct window window = {.comm = comm, .kind = kind, .size = bytes};
    MPI_Aint start = 0;
    MPI_Info info = hints_create(kind->hints);
    if (kind->memory == MEMORY_OWN)
        allocate(&window, info);
    else
        start = expose(&window, info);
    MPI_Info_free(&info);
    CHECK_SERVED(window.win);
    MPI_Win_set_name(window.win, kind->name);
    if (window.size > 0)
        memset(window.base, 0, window.size);

    int ranks;
    MPI_Comm_size(comm, &ranks);
    window.starts = check_calloc((size_t)ranks, sizeof *window.starts);
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, comm);
    return window;
}

struct window window_open(const struct kind *kind, size_t bytes)
{
    return window_open_on(MPI_COMM_WORLD, kind, bytes);
}

void window_close(struct window *window)
{
    CHECK_CLASS(MPI_Win_free(&window->win), MPI_SUCCESS);
    if (window->kind->memory != MEMORY_OWN)
        buffer_close(&window->buffer);
    free(window->starts);
}

// Any MPI_Win_sync is a full fence in shmwin, so no epoch is opened that could hide a fault of the
// one before it.
void window_settle(const struct window *window)
{
    MPI_Win_sync(window->win);
    MPI_Barrier(window->comm);
    MPI_Win_sync(window->win);
}
