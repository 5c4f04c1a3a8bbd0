#include "shmem/memory/collapse.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "shmem/memory/budget.h"
#include "shmem/memory/layout.h"
#include "shmem/memory/text.h"

// Linux has it from 6.1, glibc from 2.37.
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

// Each call interrupts the other CPUs, so it does many huge pages.
#define BATCH_BYTES ((size_t)32 << 20)

bool shmwin_collapse_is_offered(void)
{
    char setting[128];
    shmwin_read_text("/sys/kernel/mm/transparent_hugepage/shmem_enabled", setting, sizeof setting);
    // On an empty range the kernel only checks that it knows the advice. Emulators accept any.
    bool known = madvise(NULL, 0, MADV_COLLAPSE) == 0 && madvise(NULL, 0, -1) != 0;
    return known && !strstr(setting, "[deny]") && prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) != 1;
}

// The kernel collapses only around a page that exists, and on that page's node. Interleaving goes
// by page number, so the first pages of all huge pages could lie on one node: take turns instead.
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

size_t shmwin_collapse(char *base, size_t offset, size_t bytes, size_t nodes, size_t ceiling)
{
    size_t batch = shmwin_max(BATCH_BYTES, shmwin_huge_page_size());
    size_t done = 0;
    for (size_t at = 0; at < bytes; at += batch) {
        // Windows that are created at the same moment have all planned with the same free memory.
        if (at > 0 && shmwin_budget().in_huge_pages >= ceiling)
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
