#include "osc_sm/tools/profile/page_probe.h"

#include "shmem/memory/layout.h"

#include <fcntl.h>
#include <numaif.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGEMAP_PRESENT_BIT = 63, TIMED_BYTES = 2 << 20, TIMED_HUGE_BYTES = 8 << 20 };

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

// Without a list of NUMA nodes, move_pages only tells where the pages are.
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

// This clock stands still while another process has the core.
static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_touching(volatile char *memory, size_t bytes, bool writes)
{
    size_t step = shmwin_page_size();
    double start = cpu_ns();
    for (size_t at = 0; at < bytes; at += step) {
        if (writes)
            memory[at] = 1;
        else
            (void)memory[at];
    }
    return (cpu_ns() - start) / (double)bytes;
}

static double time_huge_pages(size_t most_bytes)
{
    size_t huge = shmwin_huge_page_size(),
           bytes = shmwin_round_up(shmwin_min(most_bytes, TIMED_HUGE_BYTES), huge);
    char *memory =
        mmap(NULL, bytes + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 0;
    char *pages = (char *)shmwin_round_up((uintptr_t)memory, huge);
    madvise(pages, bytes, MADV_HUGEPAGE);
    double cost = time_touching(pages, bytes, true);
    munmap(memory, bytes + huge);
    return cost;
}

struct shmwin_fault_costs shmwin_measure_faults(size_t most_bytes, bool with_huge_pages)
{
    size_t bytes = shmwin_min(most_bytes, TIMED_BYTES);
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct shmwin_fault_costs costs = {0};
    if (memory == MAP_FAILED)
        return costs;
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    costs.first_touch = time_touching(memory, bytes, true);
    madvise(memory, bytes, MADV_DONTNEED); // of shared memory, it only drops this process's mapping
    costs.mapping = time_touching(memory, bytes, false);
    costs.first_touch_huge = with_huge_pages ? time_huge_pages(most_bytes) : 0;
    munmap(memory, bytes);
    return costs;
}
