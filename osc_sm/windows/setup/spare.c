#include "osc_sm/windows/setup/spare.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_BYTES_PER_RANK = 16 * 1024 };

// What must be the same in two windows of a rank for one to get the segment of the other.
struct likeness {
    size_t bytes;
    int flavor, rank, ranks;
    struct shmwin_hints hints;
    uint64_t forks;
};

// A child keeps its parent's windows mapped, and must never see a later window's data in them. So
// a segment is not used again once the process has forked.
static pthread_once_t counting_starts = PTHREAD_ONCE_INIT;
static bool counts_forks;
static _Atomic uint64_t forks;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_segment *spare;
static struct likeness spare_likeness;

static void count_fork(void)
{
    forks++;
}

// The first count is in time for a thread that takes the spare during the fork. The second is for a
// window that was begun between the first and the fork itself.
static void start_counting(void)
{
    counts_forks = pthread_atfork(count_fork, count_fork, NULL) == 0;
}

static struct likeness likeness_of(const struct shmwin_window *window, size_t bytes)
{
    return (struct likeness){bytes,         window->flavor,      window->rank, window->hot.ranks,
                             window->hints, window->forks_before};
}

static bool are_alike(struct likeness a, struct likeness b)
{
    return a.bytes == b.bytes && a.flavor == b.flavor && a.rank == b.rank && a.ranks == b.ranks &&
           a.forks == b.forks && shmwin_hints_give_same_layout(&a.hints, &b.hints);
}

static void replace(struct shmwin_segment *segment, struct likeness likeness)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_segment *old = spare;
    spare = segment;
    spare_likeness = likeness;
    pthread_mutex_unlock(&mutex);
    shmwin_segment_release(old);
}

void shmwin_spare_keep(struct shmwin_window *window)
{
    // A dynamic window reads its table of regions until it is deleted.
    size_t most = (size_t)window->hot.ranks * MOST_BYTES_PER_RANK + 2 * shmwin_page_size();
    if (!counts_forks || !window->segment->id || window->regions || window->layer_memory ||
        window->pages.reason != SHMWIN_PAGES_TOO_SMALL || window->segment->bytes > most)
        return;
    // The program may have protected memory of ours, which the next window must not inherit.
    if (!window->exposures &&
        mprotect(window->segment->base, window->segment->bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    replace(window->segment, likeness_of(window, window->parts[window->rank].bytes));
    window->segment = NULL;
}

uint64_t shmwin_spare_take(struct shmwin_window *window, size_t bytes)
{
    pthread_once(&counting_starts, start_counting);
    window->forks_before = forks;
    pthread_mutex_lock(&mutex);
    if (are_alike(spare_likeness, likeness_of(window, bytes))) {
        window->segment = spare;
        spare = NULL;
    }
    pthread_mutex_unlock(&mutex);
    return window->segment ? window->segment->id : 0;
}

void shmwin_spare_clear(const struct shmwin_window *window)
{
    size_t bytes = window->segment->bytes, ranks = (size_t)window->hot.ranks,
           rank = (size_t)window->rank;
    size_t begin = bytes * rank / ranks, end = bytes * (rank + 1) / ranks;
    memset(window->segment->base + begin, 0, end - begin);
}

void shmwin_spare_drop(void)
{
    replace(NULL, (struct likeness){0});
}
