#include "osc_sm/windows/setup/spare.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_BYTES_PER_RANK = 16 * 1024 };

// All that one rank contributes to a layout.
struct likeness {
    size_t bytes;
    int flavor, rank, ranks;
    struct shmwin_hints hints;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_segment *spare;
static struct likeness spare_likeness;

static struct likeness likeness_of(const struct shmwin_window *window, size_t bytes)
{
    return (struct likeness){bytes, window->flavor, window->rank, window->hot.ranks, window->hints};
}

static bool are_alike(struct likeness a, struct likeness b)
{
    return a.bytes == b.bytes && a.flavor == b.flavor && a.rank == b.rank && a.ranks == b.ranks &&
           shmwin_hints_give_same_layout(&a.hints, &b.hints);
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
    // A dynamic window reads its table of regions until it is deleted. Huge pages are counted in
    // the segment during creation, when other ranks would be clearing it.
    if (window->regions || window->layer_memory || window->pages.huge_pages ||
        window->segment->bytes > (size_t)window->hot.ranks * MOST_BYTES_PER_RANK)
        return;
    // The program may have protected memory of ours, which the next window must not inherit.
    if (!window->exposures &&
        mprotect(window->segment->base, window->segment->bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    replace(window->segment, likeness_of(window, window->parts[window->rank].bytes));
    window->segment = NULL;
}

struct shmwin_segment *shmwin_spare_take(const struct shmwin_window *window, size_t bytes)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_segment *taken =
        are_alike(spare_likeness, likeness_of(window, bytes)) ? spare : NULL;
    if (taken)
        spare = NULL;
    pthread_mutex_unlock(&mutex);
    return taken;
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
