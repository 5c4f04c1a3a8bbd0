// On which NUMA nodes, and in pages of which size, a window's memory lies. See docs/layout.md.
#pragma once

#include "shmem/memory/budget.h"
#include "shmem/memory/layout.h"
#include "shmem/memory/machine.h"

enum shmwin_placement {
    SHMWIN_PLACEMENT_AUTO,
    SHMWIN_PLACEMENT_FIRST_TOUCH,
    SHMWIN_PLACEMENT_LOCAL,
    SHMWIN_PLACEMENT_INTERLEAVE,
};

enum shmwin_huge_pages { SHMWIN_HUGE_PAGES_AUTO, SHMWIN_HUGE_PAGES_TRUE, SHMWIN_HUGE_PAGES_FALSE };

// A window that has been laid out, and the user's wishes for it.
struct shmwin_page_request {
    enum shmwin_placement placement;
    enum shmwin_huge_pages huge_pages;
    struct shmwin_stretch span;
    size_t ranks;
    const struct shmwin_piece *pieces;        // one per rank
    const struct shmwin_locality *localities; // one per rank
};

// Plain data, so that one rank can decide for all.
struct shmwin_page_plan {
    enum shmwin_placement placement; // never AUTO
    bool anyone_may_commit;          // a page's node does not depend on which rank touches it first
    bool huge_pages;
    size_t huge_ceiling; // for the budget's `in_huge_pages`
};

// A pure function. With an all-zero budget it plans no huge pages, and every rank gets the same
// plan, so a window below SHMWIN_BUDGET_THRESHOLD needs no message.
struct shmwin_page_plan shmwin_plan_pages(const struct shmwin_page_request *request,
                                          const struct shmwin_machine *machine,
                                          const struct shmwin_budget *budget);

// Carries out one rank's share of the plan on the file mapped at `base`, which is aligned as the
// span asks. All ranks do so at once, before any uses the memory. What the kernel refuses is left
// out. Returns the bytes that this rank put into huge pages.
size_t shmwin_place_pages(const struct shmwin_page_request *request,
                          const struct shmwin_page_plan *plan, size_t rank, char *base);
