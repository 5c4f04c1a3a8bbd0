#include "osc_sm/tools/profile/page_probe.h"

#include "shmem/memory/layout.h"
#include "shmem/sync/wait.h"

#include <fcntl.h>
#include <numaif.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGEMAP_PRESENT_BIT = 63, TIMED_PAGES = 64, ROUNDS = 3 };

struct shmwin_page_range shmwin_pages_within(uintptr_t start, size_t bytes, size_t page_bytes)
{
    uintptr_t first = shmwin_round_up(start, page_bytes), end = start + bytes;
    return (struct shmwin_page_range){(char *)first, end > first ? (end - first) / page_bytes : 0,
                                      page_bytes};
}

// One page from each of `samples` equal stretches, at varying offsets, since programs touch
// memory in regular patterns.
static char *sample(struct shmwin_page_range range, size_t index, size_t samples)
{
    size_t begin = range.count * index / samples, end = range.count * (index + 1) / samples;
    size_t offset = (index * UINT64_C(0x9e3779b97f4a7c15) >> 32) % (end - begin);
    return range.first + (begin + offset) * range.page_bytes;
}

double shmwin_share_resident(struct shmwin_page_range range, size_t samples)
{
    size_t found = 0;
    samples = shmwin_min(samples, range.count);
    for (size_t i = 0; i < samples; i++) {
        unsigned char state;
        found += mincore(sample(range, i, samples), 1, &state) == 0 && state & 1;
    }
    return (double)found / (double)samples;
}

double shmwin_share_mapped(struct shmwin_page_range range, size_t samples)
{
    size_t found = 0;
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return 0;
    samples = shmwin_min(samples, range.count);
    for (size_t i = 0; i < samples; i++) {
        uint64_t entry;
        size_t page = (uintptr_t)sample(range, i, samples) / shmwin_page_size();
        found += pread(pagemap, &entry, sizeof entry, (off_t)(page * sizeof entry)) > 0 &&
                 entry >> PAGEMAP_PRESENT_BIT;
    }
    close(pagemap);
    return (double)found / (double)samples;
}

// Without a list of nodes, move_pages only tells where the pages are.
void shmwin_share_by_node(struct shmwin_page_range range, size_t samples, double *shares,
                          size_t nodes)
{
    samples = shmwin_min(samples, range.count);
    for (size_t i = 0; i < samples; i++) {
        void *page = sample(range, i, samples);
        int node;
        if (move_pages(0, 1, &page, NULL, &node, 0) != 0)
            return;
        if (node >= 0 && (size_t)node < nodes)
            shares[node] += 1 / (double)samples;
    }
}

// The fastest of a few rounds, since the process may be interrupted. Before each, `forget` is given
// to madvise to make the pages fault again.
static double time_touching(char *memory, size_t bytes, int forget, bool writes)
{
    uint64_t least = UINT64_MAX;
    volatile char *touched = memory;
    for (int round = 0; round < ROUNDS; round++) {
        madvise(memory, bytes, forget);
        uint64_t start = shmwin_now_ns();
        for (size_t at = 0; at < bytes; at += shmwin_page_size()) {
            if (writes)
                touched[at] = 1;
            else
                (void)touched[at];
        }
        least = shmwin_min(least, shmwin_now_ns() - start);
    }
    return (double)least / (double)bytes;
}

static double time_huge_page(void)
{
    size_t huge = shmwin_huge_page_size();
    char *memory = mmap(NULL, 2 * huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 0;
    char *page = (char *)shmwin_round_up((uintptr_t)memory, huge);
    madvise(page, huge, MADV_HUGEPAGE);
    double cost = time_touching(page, huge, MADV_DONTNEED, true);
    munmap(memory, 2 * huge);
    return cost;
}

struct shmwin_fault_costs shmwin_measure_faults(bool with_huge_page)
{
    size_t bytes = TIMED_PAGES * shmwin_page_size();
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct shmwin_fault_costs costs = {0};
    if (memory == MAP_FAILED)
        return costs;
    costs.first_touch = time_touching(memory, bytes, MADV_REMOVE, true);
    costs.mapping = time_touching(memory, bytes, MADV_DONTNEED, false);
    costs.first_touch_huge = with_huge_page ? time_huge_page() : 0;
    munmap(memory, bytes);
    return costs;
}
