#include "osc_sm/windows/sync/progress.h"

#include "osc_sm/runtime/host/intake.h"
#include "shmem/large/helper.h"
#include "shmem/queue/ordering.h"
#include "shmem/queue/queue.h"
#include "shmem/sync/mutex.h"

#include <errno.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool queues_are_polled, boards_are_polled, entries_are_seen, exits_are_seen;
static _Atomic unsigned busy_polls;

static int count_work(int work)
{
    if (work) // threads may lose counts, but the number changes
        atomic_store_explicit(&busy_polls,
                              atomic_load_explicit(&busy_polls, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    return work;
}

// Open MPI calls this in every turn of every wait, so the usual case is three loads.
static int poll_queues(void)
{
    return shmwin_queue_may_have_work() ? count_work(shmwin_queue_progress()) : 0;
}

static int enter_transports(void)
{
    return count_work(shmwin_ordering_enter());
}

static int leave_transports(void)
{
    return count_work(shmwin_ordering_leave());
}

// When a callback removes itself, the host skips the next one. A thread that stayed counted would
// hold up the origins, so this one, which comes right after, leaves too.
static int leave_and_poll_queues(void)
{
    int work = leave_transports();
    return work + poll_queues();
}

static int (*queue_poller(void))(void)
{
    return entries_are_seen ? leave_and_poll_queues : poll_queues;
}

static int poll_boards(void)
{
    return count_work(shmwin_help_poll());
}

static bool progress(void)
{
    unsigned before = atomic_load_explicit(&busy_polls, memory_order_relaxed);
    poll_boards(); // the host polls the boards only in one call of eight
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
    shmwin_host_start_intake();
    shmwin_wait_set_progress(progress, SHMWIN_HOST_PROGRESS_TELLS);
    // Callbacks run in the order of adding, and the host adds its transports' after this.
    entries_are_seen = *shmwin_threads_in_use && shmwin_host_add_progress(enter_transports);
}

static int start_polling(bool (*add)(int (*)(void)), int (*poll)(void), bool *is_polled)
{
    pthread_mutex_lock(&mutex);
    if (!*is_polled)
        *is_polled = add(poll);
    int error = *is_polled ? 0 : -ENOMEM;
    pthread_mutex_unlock(&mutex);
    return error;
}

int shmwin_progress_start_queues(void)
{
    if (entries_are_seen &&
        start_polling(shmwin_host_add_progress, leave_transports, &exits_are_seen))
        return -ENOMEM;
    return start_polling(shmwin_host_add_progress, queue_poller(), &queues_are_polled);
}

// Nobody depends on help, so it need not be looked for in every turn.
void shmwin_progress_start_helping(struct shmwin_board *board)
{
    shmwin_help_watch(board);
    start_polling(shmwin_host_add_rare_progress, poll_boards, &boards_are_polled);
}

void shmwin_progress_stop(void)
{
    if (queues_are_polled)
        shmwin_host_remove_progress(queue_poller());
    if (boards_are_polled)
        shmwin_host_remove_progress(poll_boards);
    if (entries_are_seen)
        shmwin_host_remove_progress(enter_transports);
    if (exits_are_seen)
        shmwin_host_remove_progress(leave_transports);
    queues_are_polled = boards_are_polled = entries_are_seen = exits_are_seen = false;
    shmwin_queue_stop();
}
