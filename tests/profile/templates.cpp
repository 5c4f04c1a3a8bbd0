// Calls MPI from within the templates of the standard library. Rank 1 is late.
#define OMPI_SKIP_MPICXX
#include <functional>
#include <mpi.h>
#include <unistd.h>

namespace solver {

template <typename Step> __attribute__((noinline)) void library_call(Step &step)
{
    step();
    __asm__ volatile(""); // no tail call
}

__attribute__((noinline)) int run(int rank, MPI_Win win)
{
    auto fence = std::bind(MPI_Win_fence, 0, win);
    for (int i = 0; i < 5; i++) {
        usleep(rank == 1 ? 20000 : 0);
#ifdef THROUGH_LIBRARY
        library_call(fence);
#else
        fence(); // @late
#endif
    }
    return MPI_Win_free(&win);
}

} // namespace solver

int main()
{
    int rank;
    void *base;
    MPI_Win win;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    solver::run(rank, win);
    return MPI_Finalize();
}
