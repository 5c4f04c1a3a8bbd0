#include "tests/nodes/lazy_fence.h"

#include <dlfcn.h>
#include <stdbool.h>

typedef int barrier(MPI_Comm comm, void *module);

static bool is_lazy;
static int left_out;

static int pass_on(const char *name, MPI_Comm comm, void *module)
{
    if (is_lazy) {
        left_out++;
        return MPI_SUCCESS;
    }
    barrier *real;
    *(void **)&real = dlsym(RTLD_NEXT, name);
    return real(comm, module);
}

// These hide libmpi's from its collective components.
#define ALGORITHM(name) \
    __attribute__((visibility("default"))) barrier ompi_coll_base_barrier_intra_##name; \
    int ompi_coll_base_barrier_intra_##name(MPI_Comm comm, void *module) \
    { \
        return pass_on(__func__, comm, module); \
    }
ALGORITHM(basic_linear)
ALGORITHM(bruck)
ALGORITHM(doublering)
ALGORITHM(recursivedoubling)
ALGORITHM(tree)

int open_by_lazy_fence(MPI_Win win)
{
    left_out = 0;
    is_lazy = true;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    is_lazy = false;
    return left_out;
}
