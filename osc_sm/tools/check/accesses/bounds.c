#include "osc_sm/tools/check/accesses/bounds.h"

#include <sys/mman.h>
#include <unistd.h>

static ptrdiff_t end_of_part(const struct shmwin_window *window, int rank)
{
    return (ptrdiff_t)(window->targets[rank].address + window->parts[rank].bytes);
}

// The last rank that has memory and begins at or below an address, or else the first that has any.
static int nearest_rank(const struct shmwin_window *window, ptrdiff_t address)
{
    int nearest = -1;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        if (window->parts[rank].bytes &&
            (nearest < 0 || (ptrdiff_t)window->targets[rank].address <= address))
            nearest = rank;
    return nearest;
}

// The bytes are told as offsets from the base of the nearest rank.
static void report(const struct shmwin_watched *watched, enum shmwin_verdict_of_check verdict,
                   struct shmwin_party_to_race party, ptrdiff_t first, ptrdiff_t last)
{
    int rank = nearest_rank(watched->window, first);
    ptrdiff_t base = (ptrdiff_t)watched->window->targets[rank].address;
    shmwin_finding_add(shmwin_finding_at(shmwin_finding_of(watched->record, verdict, party, party),
                                         watched->targets[rank].job_rank, first - base,
                                         last - base));
}

static bool is_stray(const struct shmwin_watched *watched, ptrdiff_t address)
{
    const struct shmwin_window *window = watched->window;
    if (address < watched->bounds.low || address >= watched->bounds.high)
        return false;
    if (address < watched->hull.low || address >= watched->hull.high)
        return true;
    return !window->contiguous && address >= end_of_part(window, nearest_rank(window, address));
}

// A loop strays with its first access or its last.
void shmwin_bounds_check(struct shmwin_strip strip, const struct shmwin_access *access)
{
    const struct shmwin_watched *watched;
    struct shmwin_span span = shmwin_strip_span(strip);
    LIST_FOREACH (watched, &shmwin_all_watched, link) {
        ptrdiff_t stray = is_stray(watched, span.high - 1) ? span.high - 1 : span.low;
        if (is_stray(watched, stray))
            report(watched, SHMWIN_OUT_OF_BOUNDS, shmwin_party_of(access), stray, stray);
    }
}

// The program may have protected the page that it shares with these bytes.
static void inspect(const struct shmwin_watched *watched, ptrdiff_t low, ptrdiff_t high)
{
    ptrdiff_t page = low & -(ptrdiff_t)getpagesize();
    if (low >= high || mprotect((void *)page, (size_t)(high - page), PROT_READ | PROT_WRITE) != 0)
        return;
    while (low < high && !*(const char *)low)
        low++;
    while (low < high && !*(const char *)(high - 1))
        high--;
    if (low < high)
        report(watched, SHMWIN_STRAY_BYTES, shmwin_own_party(SHMWIN_STORE, 0), low, high - 1);
}

void shmwin_bounds_inspect(const struct shmwin_watched *watched)
{
    const struct shmwin_window *window = watched->window;
    ptrdiff_t end = end_of_part(window, window->rank);
    if (!watched->bounds.high)
        return;
    if (window->rank == 0) {
        inspect(watched, watched->bounds.low, watched->hull.low);
        inspect(watched, watched->hull.high, watched->bounds.high);
    }
    if (!window->contiguous && window->parts[window->rank].bytes && end != watched->hull.high)
        inspect(watched, end, (ptrdiff_t)shmwin_round_up((size_t)end, (size_t)getpagesize()));
}
