#include "shmem/memory/collapse.h"

#include <errno.h>

#include "shmem/memory/budget.h"
#include "shmem/memory/layout.h"
#include "shmem/memory/linux.h"

// Each call interrupts the other CPUs, so it does many huge pages.
#define BATCH_BYTES ((size_t)32 << 20)

bool shmwin_collapse_is_offered(void)
{
    // On an empty range Linux only checks that it knows the advice. Emulators accept any.
    return madvise(NULL, 0, MADV_COLLAPSE) == 0 && madvise(NULL, 0, -1) != 0;
}

// Creates one small page in a huge page's range, since Linux collapses only around a page that
// exists, and on that page's NUMA node. Interleaving goes by page number, so the first small pages
// of all ranges could lie on one NUMA node. The page is chosen so that the NUMA nodes take turns.
static bool seed(char *base, size_t offset, size_t nodes)
{
    size_t page = shmwin_page_size();
    size_t wanted_turn = offset / shmwin_huge_page_size() % nodes;
    size_t first_turn = offset / page % nodes;
    size_t skipped = (wanted_turn + nodes - first_turn) % nodes;
    return madvise(base + offset + skipped * page, page, MADV_POPULATE_READ) == 0;
}

// Returns 0 or an errno.
static int collapse_batch(char *base, size_t offset, size_t bytes, size_t nodes)
{
    for (size_t at = 0; at < bytes; at += shmwin_huge_page_size()) {
        if (!seed(base, offset + at, nodes))
            return errno;
    }
    // EAGAIN means that some page was busy for a moment.
    for (int tries = 0; tries < 3; tries++) {
        if (madvise(base + offset, bytes, MADV_COLLAPSE) == 0)
            return 0;
        if (errno != EAGAIN)
            break;
    }
    return errno;
}

size_t shmwin_collapse(char *base, size_t offset, size_t bytes, size_t nodes)
{
    size_t batch = shmwin_max(BATCH_BYTES, shmwin_huge_page_size());
    size_t done = 0, reserve = shmwin_budget().available / 10;
    for (size_t at = 0; at < bytes; at += batch) {
        // Windows that are created at the same moment have all planned with the same free memory.
        if (at > 0 && shmwin_budget().available < reserve)
            break;
        size_t length = shmwin_min(batch, bytes - at);
        int error = collapse_batch(base, offset + at, length, nodes);
        if (error == 0)
            done += length;
        else if (error != EAGAIN)
            break;
    }
    return done;
}
