// Asks Linux about the pages of this process, without touching them. Thread-safe.
#pragma once

#include "shmem/base.h"

// Whole pages of `page_bytes` each.
struct shmwin_page_range {
    char *first;
    size_t count, page_bytes;
};

struct shmwin_page_range shmwin_pages_within(uintptr_t start, size_t bytes, size_t page_bytes);

// Shares from 0 to 1, of at most `samples` pages that are spread over a range which is not empty.
// A page is resident if any process has touched it, and mapped if this one has.
double shmwin_share_resident(struct shmwin_page_range range, size_t samples);
double shmwin_share_mapped(struct shmwin_page_range range, size_t samples);

// Sets the share of the range that is mapped and lies on each NUMA node below `nodes`. All stay 0
// where Linux does not tell.
void shmwin_share_by_node(struct shmwin_page_range range, size_t samples, double *shares,
                          size_t nodes);

// Nanoseconds per byte that page faults take on this node.
struct shmwin_fault_costs {
    double first_touch, first_touch_huge; // which also finds and clears the page
    double mapping;                       // of an ordinary page that another process has touched
};

// Times the faults of a few megabytes of its own, or of `most_bytes` if that is less.
struct shmwin_fault_costs shmwin_measure_faults(size_t most_bytes, bool with_huge_pages);
