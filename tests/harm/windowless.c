// A program that cannot put a window on its own memory gets MPI_Alloc_mem from the heap. So that it
// imports no such call, it does without the tests' frame.
#include <dlfcn.h>
#include <mpi.h>

#include "tests/core/share/census.h"
#include "tests/mpi/support/check.h"

int main(void)
{
    void *memory;
    MPI_Init(NULL, NULL);
    check_begin("before any window");
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &memory);
    CHECK(!census_is_shared(memory));
    MPI_Free_mem(memory);

    check_begin("after a window that no import foretold");
    __typeof__(MPI_Win_create_dynamic) *create;
    __typeof__(MPI_Win_attach) *attach;
    *(void **)&create = dlsym(RTLD_DEFAULT, "MPI_Win_create_dynamic");
    *(void **)&attach = dlsym(RTLD_DEFAULT, "MPI_Win_attach");
    MPI_Win win;
    create(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    attach(win, &memory, sizeof memory);
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &memory);
    bool has_sanitizer = dlsym(RTLD_DEFAULT, "__asan_init");
    CHECK(census_is_shared(memory) == !has_sanitizer);
    MPI_Free_mem(memory);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
