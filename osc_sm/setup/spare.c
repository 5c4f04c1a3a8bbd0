#include "osc_sm/setup/spare.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_BYTES_PER_RANK = 16 * 1024 };

// All that one rank contributes to a layout.
struct likeness {
    size_t bytes;
    int flavor, rank, ranks;
    uint8_t hints[SHMWIN_HINT_HUGE_PAGES - SHMWIN_HINT_NONCONTIG + 1];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_segment *spare;
static struct likeness spare_likeness;

static struct likeness likeness_of(const struct shmwin_window *window, size_t bytes)
{
    struct likeness likeness = {bytes, window->win->w_flavor, window->rank, window->ranks, {0}};
    memcpy(likeness.hints, &window->hints.of[SHMWIN_HINT_NONCONTIG], sizeof likeness.hints);
    return likeness;
}

static bool are_alike(struct likeness a, struct likeness b)
{
    return a.bytes == b.bytes && a.flavor == b.flavor && a.rank == b.rank && a.ranks == b.ranks &&
           !memcmp(a.hints, b.hints, sizeof a.hints);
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
    if (window->regions || window->pages.huge_pages ||
        window->segment->bytes > (size_t)window->ranks * MOST_BYTES_PER_RANK)
        return;
    // The program may have protected memory of ours, which the next window must not inherit.
    if (!window->exposures &&
        mprotect(window->segment->base, window->segment->bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    replace(window->segment, likeness_of(window, window->peers[window->rank].bytes));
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
    size_t bytes = window->segment->bytes, ranks = (size_t)window->ranks,
           rank = (size_t)window->rank;
    size_t begin = bytes * rank / ranks, end = bytes * (rank + 1) / ranks;
    memset(window->segment->base + begin, 0, end - begin);
}

void shmwin_spare_drop(void)
{
    replace(NULL, (struct likeness){0});
}
