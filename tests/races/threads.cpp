// A std::thread hands data over by a condition variable; with an argument, it stores once more.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

int main(int argc, char **argv)
{
    MPI_Win win;
    long *own;
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Win_allocate_shared(100 * sizeof *own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    std::mutex mutex;
    std::condition_variable changed;
    bool is_ready = false;
    std::unique_lock<std::mutex> held(mutex);
    std::thread other([&] {
        std::fill(own, own + 100, 1);
        {
            std::lock_guard<std::mutex> guard(mutex);
            is_ready = true;
        }
        changed.notify_one();
        std::fill(own, own + (argc > 1 ? 100 : 0), 1); // @race
    });
    changed.wait(held, [&] { return is_ready; });
    long sum = own[50]; // @race
    other.join();
    sum += std::async(std::launch::async, [&] { return own[1]++; }).get();
    sum += own[1];
    MPI_Win_free(&win);
    MPI_Finalize();
    return sum != 4;
}
