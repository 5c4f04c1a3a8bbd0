#include "osc_sm/windows/setup/spare.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

// A spare holds memory that no window has asked for, and may be as large as the greater of these.
enum { MOST_BYTES = 1 << 20, MOST_BYTES_PER_RANK = 16 << 10 };

// What must be the same in two windows of a rank for one to get the segment of the other.
struct likeness {
    size_t bytes; // 0 if they may differ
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

// A fork is counted both before and after it happens. The first count stops a thread that takes the
// spare during the fork. The second covers a window that was begun between the first count and the
// fork itself.
static void start_counting(void)
{
    counts_forks = pthread_atfork(count_fork, count_fork, NULL) == 0;
}

// A NUMA policy stays with its range of the file, so a window that may have one needs the same
// layout.
static bool may_change_size(const struct shmwin_window *window)
{
    bool is_one_run =
        window->flavor == MPI_WIN_FLAVOR_SHARED && !window->hints.of[SHMWIN_HINT_NONCONTIG];
    return shmwin_flavor_allocates(window->flavor) &&
           (is_one_run || shmwin_machine()->numa_nodes == 1) &&
           window->hints.of[SHMWIN_HINT_PLACEMENT] <= SHMWIN_PLACEMENT_FIRST_TOUCH;
}

static struct likeness likeness_of(const struct shmwin_window *window, size_t bytes)
{
    bytes = may_change_size(window) ? 0 : bytes;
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
    size_t bytes = window->segment->bytes;
    size_t most = shmwin_max(MOST_BYTES, (size_t)window->hot.ranks * MOST_BYTES_PER_RANK);
    // A dynamic window reads its table of regions until it is deleted.
    if (!counts_forks || !window->segment->id || window->regions || window->layer_memory ||
        window->pages.reason != SHMWIN_PAGES_TOO_SMALL || bytes > most)
        return;
    // The program may have protected memory of ours, which the next window must not inherit.
    if (!window->exposures && mprotect(window->segment->base, bytes, PROT_READ | PROT_WRITE) != 0)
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

bool shmwin_spare_reuse(const struct shmwin_window *window, struct shmwin_stretch needed)
{
    const struct shmwin_segment *segment = window->segment;
    if (needed.end > segment->bytes || needed.alignment > segment->alignment)
        return false;
    size_t ranks = (size_t)window->hot.ranks, rank = (size_t)window->rank;
    size_t begin = needed.end * rank / ranks, end = needed.end * (rank + 1) / ranks;
    memset(segment->base + begin, 0, end - begin);
    return true;
}

void shmwin_spare_drop(void)
{
    replace(NULL, (struct likeness){0});
}
