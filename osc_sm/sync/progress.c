#include "osc_sm/sync/progress.h"

#include "shmem/queue/queue.h"
#include "shmem/sync/mutex.h"

#include <errno.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool queues_are_polled;
static _Atomic unsigned busy_polls;

static int poll_queues(void)
{
    int served = shmwin_queue_progress();
    if (served) // threads may lose counts, but the number changes
        atomic_store_explicit(&busy_polls,
                              atomic_load_explicit(&busy_polls, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    return served;
}

static bool progress(void)
{
    unsigned before = atomic_load_explicit(&busy_polls, memory_order_relaxed);
    return shmwin_host_progress() ||
           atomic_load_explicit(&busy_polls, memory_order_relaxed) != before;
}

int shmwin_progress_now(void)
{
    shmwin_wait_poll();
    return MPI_SUCCESS;
}

void shmwin_progress_start(void)
{
    shmwin_threads_in_use = shmwin_host_threads_flag();
    shmwin_wait_set_progress(progress, SHMWIN_HOST_PROGRESS_TELLS);
}

int shmwin_progress_start_queues(void)
{
    pthread_mutex_lock(&mutex);
    if (!queues_are_polled)
        queues_are_polled = shmwin_host_add_progress(poll_queues);
    int error = queues_are_polled ? 0 : -ENOMEM;
    pthread_mutex_unlock(&mutex);
    return error;
}

void shmwin_progress_stop_queues(void)
{
    if (queues_are_polled)
        shmwin_host_remove_progress(poll_queues);
    queues_are_polled = false;
    shmwin_queue_stop();
}
